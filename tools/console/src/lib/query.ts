import { useEffect, useRef, useState } from "preact/hooks";

import { connected, type Parameters, type Path, Problem, type Reply, request, urlOf } from "./api";
import { Cell, useCell } from "./cell";

/** With neither data nor a problem, it is loading. */
export interface Query<T> {
  data?: T;
  problem?: Problem;
  /** The cursor of the next page. */
  next?: string;
  /** The data answers an earlier question. */
  outdated?: boolean;
}

const changes = new Cell(0);

/** Has every query ask again now. */
export function refresh(): void {
  changes.set(changes.value + 1);
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refresh();
});

/** The API takes times, and a view's range, such as `since=6h`, moves with the clock. */
function anchored(url: string): string {
  return url.replace(/([?&]since=)(\d{1,4})([mhd])(?=&|$)/, (_, name: string, count: string, unit: string) => {
    const minutes = Number(count) * ({ h: 60, d: 1440 }[unit] ?? 1);
    return name + new Date(Date.now() - minutes * 60_000).toISOString();
  });
}

/**
 * Asks again after `seconds`, or with 0 only after a change. Polling holds no connection, of which a browser has six
 * for all of its tabs. With null for its parameters, it asks nothing.
 */
export function useQuery<P extends Path<"get">>(
  path: P,
  parameters: Parameters | null = {},
  seconds = 5,
): Query<Reply<"get", P>> {
  type Data = Reply<"get", P>;
  const url = parameters && urlOf(path, parameters);
  const [last, setLast] = useState<Query<Data> & { url?: string }>({});
  const asked = useRef<string | null>(null);
  const changed = useCell(changes);

  useEffect(() => {
    if (url === null) return;
    const aborter = new AbortController();
    let timer = 0;
    const later = (milliseconds: number): void => {
      timer = window.setTimeout(() => void ask(), milliseconds);
    };
    const ask = async (): Promise<void> => {
      const began = performance.now();
      let failed = false;
      try {
        const response = await request(anchored(url), { signal: aborter.signal });
        const data = (await response.json()) as Data;
        setLast({ url, data, next: response.headers.get("Next-Cursor") ?? undefined });
      } catch (error) {
        if (aborter.signal.aborted) return;
        const problem = error instanceof Problem ? error : new Problem(0, "The controller's answer broke off.");
        if (problem.status === 0) connected.set(false);
        failed = problem.status === 0 || problem.status >= 429;
        // What was last known stays while the controller is away.
        setLast((was) => (problem.status === 0 && was.url === url && was.data ? was : { url, problem }));
      }
      if (document.hidden || aborter.signal.aborted) return;
      // A costly question is asked less often.
      if (failed) later(2000);
      else if (seconds > 0) later(Math.max(seconds * 1000, Math.min(10 * (performance.now() - began), 60_000)));
    };
    // Someone may be typing the question.
    later(asked.current === null || asked.current === url ? 0 : 120);
    asked.current = url;
    return () => {
      aborter.abort();
      clearTimeout(timer);
    };
  }, [url, seconds, changed]);

  if (url === null) return {};
  return last.url === url ? last : { data: last.data, outdated: true };
}
