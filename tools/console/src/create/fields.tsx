import type { ComponentChildren, JSX } from "preact";

import { commandLine, commandWords } from "../lib/format";
import { type Control, Field, Input, Remark, useDraft, useListDraft } from "../ui/controls";
import { at, changed, isMapping, type Key, type Mapping, type Value } from "./draft";

export interface Sheet {
  task: Mapping;
  set: (key: Key, value: Value) => void;
  /** The error that is about this key, or about one within it. */
  errorAt: (key: Key) => string | undefined;
}

type Look = Omit<Control, "value" | "onChange" | "error">;
type FieldProps = Look & { sheet: Sheet; name: string };

export function textOf(value: Value): string {
  return Array.isArray(value) ? commandLine(itemsOf(value)) : typeof value === "string" ? value : "";
}

export function itemsOf(value: Value): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}

/** A command that is a list stays one, since a shell would read its words otherwise. */
function useText(value: Value, onChange: (value: Value) => void): Pick<Control, "value" | "onChange"> {
  const read = (text: string): Value => (Array.isArray(value) ? commandWords(text) : text);
  const [text, change] = useDraft(value, textOf, read, onChange);
  return { value: text, onChange: change };
}

export function TextField({ sheet, name, ...look }: FieldProps): JSX.Element {
  const key = name.split(".");
  const value = at(sheet.task, key);
  const text = useText(value, (next) => sheet.set(key, next));
  const roles = isMapping(sheet.task.roles) ? Object.values(sheet.task.roles) : [];
  let { hint } = look;
  if (Array.isArray(value)) hint = "A program and its arguments, which no shell reads. Empty it to write a script.";
  if (roles.length > 0 && roles.every((role) => at(role, key))) hint = "Each role has its own, which counts instead.";
  return <Field {...look} {...text} hint={hint} error={sheet.errorAt(key)} />;
}

export function ListField({ sheet, name, ...look }: FieldProps): JSX.Element {
  const key = name.split(".");
  const draft = useListDraft(itemsOf(at(sheet.task, key)), (items) =>
    sheet.set(key, items.length === 1 ? items[0] : items),
  );
  return <Field {...look} {...draft} error={sheet.errorAt(key)} />;
}

/** An entry of a mapping, or with no name an item of a list. */
type Row = [name: string, value: Value];

export interface Part extends Look {
  get: (row: Row) => Value;
  put: (row: Row, value: Value) => Row;
  /** Its share of the row's width. */
  grow?: number;
}

export function namePart(label: string, look: Partial<Part> = {}): Part {
  return { label, get: ([name]) => name, put: ([, value], text) => [textOf(text), value], ...look };
}

export function valuePart(label: string, key: Key, look: Partial<Part> = {}): Part {
  return {
    label,
    get: ([, value]) => at(value, key),
    put: ([name, value], text) => [name, changed(value, key, text)],
    ...look,
  };
}

function Cell({
  part,
  label,
  row,
  onChange,
}: {
  part: Part;
  label: string;
  row: Row;
  onChange: (row: Row) => void;
}): JSX.Element {
  const text = useText(part.get(row), (value) => onChange(part.put(row, value)));
  return (
    <span style={{ flexGrow: part.grow ?? 1 }}>
      <Input placeholder={part.label} {...part} {...text} label={label} />
    </span>
  );
}

interface RowsProps {
  sheet: Sheet;
  name: string;
  title: string;
  noun: string;
  parts: Part[];
  /** What a new row holds. */
  blank: Value;
  list?: boolean;
  children?: ComponentChildren;
}

export function Rows({ sheet, name, title, noun, parts, blank, list = false, children }: RowsProps): JSX.Element {
  const write = (value: Value): Row[] => {
    if (Array.isArray(value)) return value.map((item) => ["", item]);
    return isMapping(value) ? Object.entries(value) : [];
  };
  const read = (rows: Row[]): Value => {
    const kept = rows.filter(([key]) => list || key);
    if (kept.length === 0) return undefined;
    return list ? kept.map(([, value]) => value) : Object.fromEntries(kept);
  };
  const [rows, setRows] = useDraft(sheet.task[name], write, read, (value) => sheet.set([name], value));
  const twin = rows.find(([key], index) => key && rows.findIndex(([other]) => other === key) < index);
  return (
    <fieldset class="rows">
      <legend>{title}</legend>
      {rows.map((row, index) => (
        <div class="row" key={index}>
          {parts.map((part) => (
            <Cell
              key={part.label}
              part={part}
              label={`${part.label} of ${noun} ${index + 1}`}
              row={row}
              onChange={(next) => setRows(rows.with(index, next))}
            />
          ))}
          <button
            type="button"
            class="quiet"
            aria-label={`Remove ${noun} ${index + 1}`}
            onClick={() => setRows(rows.toSpliced(index, 1))}
          >
            ×
          </button>
        </div>
      ))}
      <Remark error={sheet.errorAt([name]) ?? (twin && `${twin[0]} is there twice, and only the last counts.`)} />
      {children}
      <button type="button" class="quiet add" onClick={() => setRows([...rows, ["", blank]])}>
        Add {noun}
      </button>
    </fieldset>
  );
}
