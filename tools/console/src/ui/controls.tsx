import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";

import { type Parent, Words } from "./basics";

/** A value, or one with its label. */
export type Option = string | readonly [value: string, label: string];

export interface Control {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** With these, it is a choice. */
  options?: readonly Option[];
  /** These are offered, and anything else may be typed. */
  suggestions?: readonly string[];
  kind?: "area" | "secret" | "password" | "search" | "datetime-local";
  placeholder?: string;
  hint?: string;
  error?: string;
  required?: boolean;
}

/** `error` and `hint` are shown by whoever has the id `describedBy`. */
export function Input(control: Control & { id?: string; describedBy?: string }): JSX.Element {
  const { id, label, value, onChange, options, suggestions, kind, placeholder } = control;
  const list = useId();
  const shared = {
    id,
    value,
    required: control.required,
    "aria-label": id ? undefined : label,
    "aria-invalid": Boolean(control.error),
    "aria-describedby": control.describedBy,
  };
  const take = (event: { currentTarget: { value: string } }): void => onChange(event.currentTarget.value);
  if (options) {
    const all = options.map((option) => (typeof option === "string" ? ([option, option] as const) : option));
    if (!all.some(([each]) => each === value)) all.unshift([value, value || (placeholder ?? "")]);
    return (
      <select {...shared} onChange={take}>
        {all.map(([each, shown]) => (
          <option key={each} value={each}>
            {shown}
          </option>
        ))}
      </select>
    );
  }
  const typed = { ...shared, placeholder, onInput: take, spellcheck: false, autocomplete: "off" };
  // A password input would drop the line ends of a key.
  if (kind === "area" || kind === "secret") return <textarea {...typed} rows={1} />;
  return (
    <>
      <input {...typed} type={kind ?? "text"} list={suggestions ? list : undefined} />
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
    </>
  );
}

export function Remark({ id, hint, error }: { id?: string; hint?: string; error?: string }): JSX.Element {
  return (
    <small id={id} class={error ? "error" : ""} role={error ? "alert" : undefined}>
      <Words text={error ?? hint ?? ""} />
    </small>
  );
}

export function Field(control: Control): JSX.Element {
  const id = useId();
  return (
    <div class={`field ${control.kind ?? ""}`}>
      <label for={id}>{control.label}</label>
      <Input {...control} id={id} describedBy={`${id}-remark`} />
      <Remark id={`${id}-remark`} hint={control.hint} error={control.error} />
    </div>
  );
}

/** With its label inside its frame, for a bar of filters. */
export function InlineField(control: Control): JSX.Element {
  const id = useId();
  return (
    <span class="choice">
      <label for={id}>{control.label}</label>
      <Input {...control} id={id} />
    </span>
  );
}

export function Check(props: { checked: boolean; onChange: (checked: boolean) => void } & Parent): JSX.Element {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.children}
    </label>
  );
}

/**
 * Holds what was typed for as long as it still means `value`, so that a trailing comma or an empty row stays.
 * `write` gives a draft for any other value.
 */
export function useDraft<Value, Draft>(
  value: Value,
  write: (value: Value) => Draft,
  read: (draft: Draft) => Value,
  onChange: (value: Value) => void,
): [Draft, (draft: Draft) => void] {
  const [draft, setDraft] = useState(() => write(value));
  const change = (next: Draft): void => {
    setDraft(next);
    onChange(read(next));
  };
  return [JSON.stringify(read(draft)) === JSON.stringify(value) ? draft : write(value), change];
}

/** A list, typed with commas between its items. */
export function useListDraft(
  value: string[],
  onChange: (value: string[]) => void,
): Pick<Control, "value" | "onChange"> {
  const read = (text: string): string[] =>
    text
      .split(",")
      .map((item) => item.trim())
      .filter(Boolean);
  const [draft, change] = useDraft(value, (items) => items.join(", "), read, onChange);
  return { value: draft, onChange: change };
}
