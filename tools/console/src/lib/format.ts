import type { Schema } from "./api";

export const unknown = "—";

type Maybe<T> = T | null | undefined;
export type Unit = Schema["Series"]["unit"];

export function number(value: Maybe<number>): string {
  if (value == null) return unknown;
  if (value !== 0 && (Math.abs(value) < 0.001 || Math.abs(value) >= 1e12)) return value.toExponential(2);
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits);
}

export function size(bytes: Maybe<number>): string {
  if (bytes == null) return unknown;
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return `${number(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power] ?? ""}`;
}

export function duration(seconds: Maybe<number>): string {
  if (seconds == null) return unknown;
  if (seconds > 0 && seconds < 1) return `${Math.max(Math.round(seconds * 1000), 1)}ms`;
  const whole = Math.max(Math.round(seconds), 0);
  const parts = [
    [Math.floor(whole / 86400), "d"],
    [Math.floor(whole / 3600) % 24, "h"],
    [Math.floor(whole / 60) % 60, "m"],
    [whole % 60, "s"],
  ] as const;
  const first = parts.findIndex(([count]) => count > 0);
  const shown = parts.slice(first, first + 2).filter(([count]) => count > 0);
  return first < 0 ? "0s" : shown.map((part) => part.join("")).join(" ");
}

export function percent(share: Maybe<number>): string {
  return share == null ? unknown : `${number(share * 100)}%`;
}

/** A measure is text if it is not finite. */
export function amount(value: Maybe<number | string>, unit: Unit): string {
  if (typeof value !== "number") return value ?? unknown;
  switch (unit) {
    case "percent":
      return `${Math.round(value)}%`;
    case "bytes":
      return size(value);
    case "bytes_per_second":
      return `${size(value)}/s`;
    case "per_second":
      return `${number(value)}/s`;
    case "seconds":
      return duration(value);
    case "cores":
      return number(Math.round(value * 1000) / 1000);
    case "number":
      return number(value);
  }
}

export function secondsOf(time: string): number {
  return Date.parse(time) / 1000;
}

/** Until now, if it has not ended. */
export function span(from: Maybe<string>, until: Maybe<string>): number | null {
  return from ? Math.max((until ? secondsOf(until) : Date.now() / 1000) - secondsOf(from), 0) : null;
}

const clock = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;
const thisYear = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...clock });
const otherYear = new Intl.DateTimeFormat(undefined, { year: "numeric", month: "short", day: "numeric", ...clock });

export function moment(time: Maybe<string | number>): string {
  if (time == null) return unknown;
  const date = new Date(time);
  return (date.getFullYear() === new Date().getFullYear() ? thisYear : otherYear).format(date);
}

export function ago(time: Maybe<string>): string {
  const age = span(time, null);
  if (age === null) return unknown;
  return age < 5 ? "just now" : `${duration(age).split(" ")[0] ?? ""} ago`;
}

/** As an input of the type datetime-local takes it. */
export function localTime(stamp: string): string {
  const time = new Date(stamp);
  return isNaN(+time) ? "" : new Date(+time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function resources({ gpus, cpus, memory }: Schema["Amounts"]): string {
  const parts = [gpus ? counted(gpus, "GPU") : "", cpus ? counted(cpus, "CPU") : "", memory ? size(memory) : ""];
  return parts.filter(Boolean).join(" · ") || unknown;
}

export function sentence(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function listed(items: Maybe<string | readonly (string | number)[]>): string {
  return [items ?? []].flat().join(", ") || unknown;
}

/** From `a, b c`. */
export function words(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** From `a=1, b=2,3`. */
export function pairs(text: string): Record<string, string> {
  const entries = text.split(/,(?=[^,]*=|\s*$)/).filter((entry) => entry.trim());
  return Object.fromEntries(
    entries.map((entry) => {
      const at = entry.indexOf("=");
      if (at < 0) throw new Error(`"${entry.trim()}" has no value; write it as KEY=VALUE`);
      return [entry.slice(0, at).trim(), entry.slice(at + 1).trim()];
    }),
  );
}

export function unpaired(entries: Maybe<Record<string, string | number>>): string {
  return Object.entries(entries ?? {})
    .map((entry) => entry.join("="))
    .join(", ");
}

/** A list is quoted as a shell would need it. */
export function commandLine(command: string | readonly string[]): string {
  if (typeof command === "string") return command;
  return command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** The reverse. A quote that is still open lasts to the end. */
export function commandWords(line: string): string[] {
  const unquoted = (word: string): string =>
    word.replace(
      /'([^']*)'?|"([^"]*)"?|\\(.)/gs,
      (_, ...parts: (string | undefined)[]) => parts[0] ?? parts[1] ?? parts[2] ?? "",
    );
  return (line.match(/(?:'[^']*'?|"[^"]*"?|\\.?|[^\s'"\\])+/gs) ?? []).map(unquoted);
}
