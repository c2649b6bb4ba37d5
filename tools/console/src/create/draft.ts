import { Document, isMap, isNode, isScalar, parseAllDocuments, YAMLMap } from "yaml";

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

function parsed(text: string): Document {
  if (text.length > largestFile) throw new Error("It is over the limit of 2 MiB.");
  const all = parseAllDocuments(text, reading);
  const [error] = all.flatMap((document) => document.errors);
  if (error) throw new Error(error.message.replace(/:\n.*/s, ".") + adviceOn(text));
  const filled = all.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  if (filled.length > 1) throw new Error("It has several documents; keep one, or use `troupe submit`.");
  return filled[0] ?? new Document(null, reading);
}

function adviceOn(text: string): string {
  if (/^```/m.test(text)) return " Remove the lines of the Markdown fence.";
  return text.includes("\u00a0") ? " It has a non-breaking space; type its spaces again." : "";
}

/** Throws an error that names the line. */
export function read(text: string): Mapping {
  const document = parsed(text);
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

function isAnnotated(node: unknown): boolean {
  return isNode(node) && Boolean(node.comment ?? node.commentBefore ?? ("anchor" in node && node.anchor));
}

/** Touches only the keys that differ. An emptied one stays for the sake of its comment or anchor. */
function rewrite(document: Document, map: YAMLMap, before: Mapping, after: Mapping): void {
  for (const key of Object.keys({ ...before, ...after })) {
    const [was, value] = [before[key], after[key]];
    if (JSON.stringify(was) === JSON.stringify(value)) continue;
    const entry = map.items.find((pair) => String(pair.key) === key);
    const node = entry?.value;
    if (value === undefined && !isAnnotated(entry?.key) && !isAnnotated(node)) map.delete(key);
    else if (isMap(node) && isMapping(was) && (isMapping(value) || !value))
      rewrite(document, node, was, isMapping(value) ? value : {});
    else if (isScalar(node) && (typeof value === "string" || !value)) node.value = value ?? null;
    else map.set(key, document.createNode(value ?? null));
  }
}

/** The same in a file's text, whose comments and order stay. */
export function edited(text: string, key: Key, value: Value): string {
  const document = parsed(text);
  const before = read(text);
  const after = changed(before, key, value) as Mapping;
  const map = (document.contents = isMap(document.contents) ? document.contents : new YAMLMap());
  rewrite(document, map, before, after);
  map.flow = false;
  try {
    return map.items.length === 0 ? "" : document.toString(writing);
  } catch {
    // An alias has lost its anchor.
    return written(after);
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
    ([key, item]) => [key, fromJson(item, ["env", "labels", "files"].includes(key))] as const,
  );
  return Object.fromEntries(entries.filter(([, item]) => keepEmpty || !isEmpty(item)));
}

/** What all of its roles have alike goes to the task, so that the form's fields change it. */
export function hoisted(task: Value): Value {
  const roles = at(task, ["roles"]);
  // These types have roles that do not take the task's command.
  if (!isMapping(roles) || at(task, ["type"]) === "ray" || at(task, ["type"]) === "mpi") return task;
  return [
    ["command"],
    ...["gpus", "cpus", "memory", "storage", "gpu_model"].map((key) => ["resources", key]),
  ].reduce<Value>((whole, key) => {
    const values = Object.values(roles).map((role) => at(role, key));
    if (!values[0] || new Set(values.map((value) => JSON.stringify(value))).size > 1) return whole;
    return Object.keys(roles).reduce(
      (rest, name) => changed(rest, ["roles", name, ...key], undefined),
      changed(whole, key, values[0]),
    );
  }, task);
}
