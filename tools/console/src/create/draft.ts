import { Document, isMap, isNode, isScalar, parseDocument } from "yaml";

// A task file is the one state of the page: the form reads its values, and edits its text.

export type Value = string | null | undefined | Value[] | Mapping;
export interface Mapping {
  [key: string]: Value;
}
export type Key = readonly string[];

const largestFile = 2 << 20;
// As in any task file, a value keeps its text: 1.10 and no stay as written.
const reading = { schema: "failsafe", customTags: ["null" as const], merge: true };
const writing = { lineWidth: 0, flowCollectionPadding: false, nullStr: "" };

export function isMapping(value: Value): value is Mapping {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isEmpty(value: Value): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

/** Throws an error that names the line. */
export function read(text: string): Mapping {
  if (text.length > largestFile) throw new Error("It is over the limit of 2 MiB.");
  const document = parseDocument(text, reading);
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") throw new Error("It has several documents; keep one, or use `troupe submit`.");
  if (error) throw new Error(error.message.replace(/:\n.*/s, "."));
  const value = (document.toJS() as Value) ?? {};
  if (!isMapping(value)) throw new Error("A task is a mapping of `key: value` pairs.");
  // An alias may name what holds it.
  JSON.stringify(value);
  return value;
}

export function at(value: Value, key: Key): Value {
  return key.reduce((inner, part) => (isMapping(inner) ? inner[part] : undefined), value);
}

/** A copy with one value changed. What that leaves empty goes too. */
export function changed(whole: Value, [first, ...rest]: Key, value: Value): Value {
  if (first === undefined) return value;
  const inner = changed(at(whole, [first]), rest, value);
  const entries = Object.entries({ ...(isMapping(whole) ? whole : {}), [first]: inner });
  return Object.fromEntries(entries.filter(([name]) => name !== first || !isEmpty(inner)));
}

/** The same in a file's text, whose comments and order stay. An emptied key stays for its comment. */
export function edited(text: string, key: Key, value: Value): string {
  const document: Document = parseDocument(text, reading);
  const next = changed(read(text), key, value);
  if (!isMap(document.contents)) document.contents = document.createNode({});
  // As deep as both have mappings.
  let depth = 1;
  while (depth < key.length && isMap(document.getIn(key.slice(0, depth))) && at(next, key.slice(0, depth))) ++depth;
  const path = key.slice(0, depth);
  const inner = at(next, path);
  const parent = document.getIn(path.slice(0, -1), true);
  const entry = isMap(parent) ? parent.items.find((pair) => String(pair.key) === path.at(-1)) : undefined;
  const commented = [entry?.key, entry?.value].some((node) => isNode(node) && (node.comment ?? node.commentBefore));
  if (inner === undefined && !commented) document.deleteIn(path);
  else if (typeof inner !== "object" && isScalar(entry?.value)) entry.value.value = inner ?? null;
  else document.setIn(path, document.createNode(inner ?? null));
  if (isMap(document.contents) && document.contents.items.length === 0) return "";
  if (isMap(document.contents)) document.contents.flow = false;
  try {
    return document.toString(writing);
  } catch {
    // It had an anchor that an alias needs.
    return written(next);
  }
}

export function written(value: Value): string {
  return new Document(value, { ...reading, aliasDuplicateObjects: false }).toString(writing);
}

/** From the API's JSON, without the keys that are not set. */
export function fromJson(json: unknown, keepEmpty = false): Value {
  if (json === null || json === undefined) return undefined;
  if (Array.isArray(json)) return json.map((item) => fromJson(item));
  if (typeof json !== "object") return typeof json === "string" ? json : JSON.stringify(json);
  const entries = Object.entries(json).map(
    ([key, item]) => [key, fromJson(item, key === "env" || key === "labels")] as const,
  );
  return Object.fromEntries(entries.filter(([, item]) => keepEmpty || !isEmpty(item)));
}
