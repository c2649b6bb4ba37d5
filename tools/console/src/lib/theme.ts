import { Cell } from "./cell";

const system = matchMedia("(prefers-color-scheme: dark)");

export const darkness = new Cell(false);

function apply(): void {
  const chosen = localStorage.getItem("theme");
  darkness.set(chosen ? chosen === "dark" : system.matches);
  document.documentElement.style.colorScheme = darkness.value ? "dark" : "light";
}

/** Choosing what the system has means following the system again. */
export function setDark(dark: boolean): void {
  if (dark === system.matches) localStorage.removeItem("theme");
  else localStorage.setItem("theme", dark ? "dark" : "light");
  apply();
}

system.addEventListener("change", apply);
apply();
