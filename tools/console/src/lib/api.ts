import type { components, paths } from "../../schema";
import { Cell } from "./cell";

export type Schema = components["schemas"];
export type Task = Schema["Task"];

type Method = "get" | "post" | "delete";
type Routes<M extends Method> = {
  [
    P in keyof paths as P extends `/api/v1${infer Rest}`
      ? paths[P][M] extends { responses: unknown }
        ? Rest
        : never
      : never
  ]: paths[P][M];
};
interface Json<T> {
  content: { "application/json": T };
}
export type Path<M extends Method> = keyof Routes<M>;
export type Reply<M extends Method, P extends Path<M>> = Routes<M>[P] extends {
  responses: { 200: Json<infer T> } | { 201: Json<infer T> };
}
  ? T
  : never;

type Scalar = string | number | boolean | null | undefined;
/** Those that the path names go there, and the others in the query. Empty ones are left out. */
export type Parameters = Record<string, Scalar | readonly string[]>;

/** Null while nobody is signed in. */
export const visitor = new Cell<Schema["Visitor"] | null>(null);
export const connected = new Cell(true);

/** A refusal; with status 0, no answer came. */
export class Problem extends Error {
  /** The key of the request that it is about, such as `resources.gpus`. */
  readonly field: string;
  /** The message without that key. */
  readonly cause: string;

  constructor(
    readonly status: number,
    detail: string,
  ) {
    const message = detail.replace(/^(request:\d+: |parameter )/, "");
    super(message);
    const [, field = "", cause = message] = /^([\w.[\]-]+): (.*)$/s.exec(message) ?? [];
    this.field = field;
    this.cause = cause;
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof Problem ? error : new Problem(400, error instanceof Error ? error.message : String(error));
}

export function queryOf(parameters: Parameters): string {
  // The API reads a plus as itself, so URLSearchParams cannot write this.
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter((each) => each !== "" && each !== false && each != null)
      .map((each) => `${name}=${encodeURIComponent(String(each))}`),
  );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

export function urlOf(path: Path<"get"> | Path<"post"> | Path<"delete">, parameters: Parameters = {}): string {
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(parameters[name])));
  const rest = Object.entries(parameters).filter(([name]) => !path.includes(`{${name}}`));
  return `/api/v1${filled}${queryOf(Object.fromEntries(rest))}`;
}

export async function request(url: string, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(url, init).catch(() => null);
  init.signal?.throwIfAborted();
  // A proxy answers so for a controller that is away.
  const answered = response !== null && response.status !== 502 && response.status !== 504;
  connected.set(answered);
  if (!answered) throw new Problem(0, "The controller does not answer.");
  if (response.ok) return response;
  if (response.status === 401) visitor.set(null);
  const problem = (await response.json().catch(() => null)) as Schema["Problem"] | null;
  throw new Problem(response.status, problem?.detail ?? `The server answered with status ${response.status}.`);
}

export async function get<P extends Path<"get">>(path: P, parameters?: Parameters): Promise<Reply<"get", P>> {
  return (await (await request(urlOf(path, parameters))).json()) as Reply<"get", P>;
}

export async function post<P extends Path<"post">>(
  path: P,
  parameters?: Parameters,
  body?: unknown,
  key?: string,
): Promise<Reply<"post", P>> {
  const headers = { "Content-Type": "application/json", ...(key ? { "Idempotency-Key": key } : {}) };
  const response = await request(urlOf(path, parameters), { method: "POST", headers, body: JSON.stringify(body) });
  return (await response.json()) as Reply<"post", P>;
}

export async function remove(path: Path<"delete">, parameters?: Parameters): Promise<void> {
  await (await request(urlOf(path, parameters), { method: "DELETE" })).text();
}

/** Hands on a reply's text as it arrives. */
export async function stream(url: string, init: RequestInit, take: (text: string) => void): Promise<void> {
  const reader = (await request(url, init)).body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) take(piece.value);
}

export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
