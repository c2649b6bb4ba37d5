import { type Parameters, queryOf } from "./api";
import { Cell, useCell } from "./cell";

const address = new Cell(new URL(location.href));

window.addEventListener("popstate", () => address.set(new URL(location.href)));

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const plain = !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey;
  if (link?.origin !== location.origin || link.hasAttribute("download") || link.hash || !plain) return;
  event.preventDefault();
  go(link.href);
});

export function go(url: string, { replace = false } = {}): void {
  const moved = new URL(url, location.href).pathname !== location.pathname;
  history[replace ? "replaceState" : "pushState"](null, "", url);
  address.set(new URL(location.href));
  if (!moved) return;
  window.scrollTo(0, 0);
  // What had the focus may have gone with the last page.
  setTimeout(() => {
    if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
  });
}

/** The parts of the path. */
export function usePath(): string[] {
  return useCell(address).pathname.split("/").filter(Boolean);
}

/** A view's settings, which its URL keeps. */
export interface Filters {
  get: (name: string) => string;
  all: (name: string) => string[];
  /** Any change but of `cursor` goes back to the first page. */
  set: (changes: Parameters) => void;
  pick: (...names: string[]) => Parameters;
  link: (changes: Parameters) => string;
}

export function useFilters(): Filters {
  const { pathname, searchParams } = useCell(address);
  const all = (name: string): string[] => searchParams.getAll(name);
  const pick = (...names: string[]): Parameters => Object.fromEntries(names.map((name) => [name, all(name)]));
  const link = (changes: Parameters): string =>
    pathname + queryOf({ ...pick(...searchParams.keys()), cursor: null, ...changes });
  return {
    get: (name) => searchParams.get(name) ?? "",
    all,
    set: (changes) => go(link(changes), { replace: !("cursor" in changes) }),
    pick,
    link,
  };
}
