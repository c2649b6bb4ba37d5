import { useLayoutEffect, useState } from "preact/hooks";

/** A value that all of the page shares. */
export class Cell<T> {
  readonly #listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    if (Object.is(value, this.value)) return;
    this.value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useCell<T>(cell: Cell<T>): T {
  const [, setSeen] = useState({ value: cell.value });
  useLayoutEffect(() => cell.listen(() => setSeen({ value: cell.value })), [cell]);
  return cell.value;
}
