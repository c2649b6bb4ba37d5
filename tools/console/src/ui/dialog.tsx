import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { type Problem, problemOf, visitor } from "../lib/api";
import { Cell, useCell } from "../lib/cell";
import { refresh } from "../lib/query";
import { Failure } from "./basics";
import { type Control, Field } from "./controls";

type Values<Name extends string> = Record<Name, string>;

export interface Question<Name extends string> {
  title: string;
  body?: ComponentChildren;
  fields?: Record<
    Name,
    Omit<Control, "value" | "onChange"> & { value?: string; when?: (values: Values<Name>) => boolean }
  >;
  confirm: string;
  danger?: boolean;
  /**
   * What it throws is shown in the dialog, which stays open. Fields that are hidden are empty, and `closed`
   * fires when the dialog goes.
   */
  act: (values: Values<Name>, closed: AbortSignal) => Promise<unknown>;
}

type Shown = Pick<Question<string>, "title" | "body"> & Partial<Question<string>> & { serial: number };

const shown = new Cell<Shown | null>(null);
const notice = new Cell("");
let serial = 0;
let noticeTimer = 0;

// A dialog is for one user, on one page.
visitor.listen(() => shown.set(null));
window.addEventListener("popstate", () => shown.set(null));

export function ask<Name extends string>(question: Question<Name>): void {
  shown.set({ ...(question as Question<string>), serial: ++serial });
}

export function tell(title: string, body: ComponentChildren): void {
  shown.set({ title, body, serial: ++serial });
}

export function toast(words: string): void {
  notice.set(words);
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => notice.set(""), 6000);
}

/** For a change that needs no question. */
export function attempt(title: string, change: Promise<unknown>): void {
  change.then(refresh, (error: unknown) => tell(title, <Failure>{problemOf(error).message}</Failure>));
}

/** Without the values that are empty. */
export function given<T extends object>(values: T): Partial<T> {
  const filled = Object.entries(values).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value !== ""));
  return Object.fromEntries(filled) as Partial<T>;
}

function Dialog({ question }: { question: Shown }): JSX.Element {
  const { title, body, fields = {}, confirm, danger, act } = question;
  const dialog = useRef<HTMLDialogElement>(null);
  const acting = useRef(false);
  const [values, setValues] = useState(() =>
    Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value ?? ""])),
  );
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem>();
  const [closing] = useState(() => new AbortController());
  useLayoutEffect(() => {
    dialog.current?.showModal();
    return () => closing.abort();
  }, []);

  const visible = Object.entries(fields).filter(([, field]) => field.when?.(values) ?? true);
  const isVisible = (name: string): boolean => visible.some(([each]) => each === name);
  const blamed = problem?.field.split(/[.[]/)[0] ?? "";
  const submit = async (): Promise<void> => {
    if (acting.current) return;
    acting.current = true;
    setBusy(true);
    try {
      await act?.(
        Object.fromEntries(Object.entries(values).map(([name, value]) => [name, isVisible(name) ? value : ""])),
        closing.signal,
      );
      dialog.current?.close();
    } catch (error) {
      setProblem(problemOf(error));
      acting.current = false;
      setBusy(false);
    }
    refresh();
  };

  return (
    <dialog ref={dialog} aria-labelledby="question" onClose={() => shown.value === question && shown.set(null)}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
      >
        <h2 id="question">{title}</h2>
        {typeof body === "string" ? <p>{body}</p> : body}
        {visible.map(([name, field]) => (
          <Field
            key={name}
            {...field}
            value={values[name] ?? ""}
            error={name === blamed ? problem?.cause : undefined}
            onChange={(value) => setValues((was) => ({ ...was, [name]: value }))}
          />
        ))}
        {problem && !isVisible(blamed) && <Failure>{problem.message}</Failure>}
        <div class="buttons">
          <button
            type="button"
            onClick={() => {
              closing.abort();
              dialog.current?.close();
            }}
          >
            {act ? "Cancel" : "Close"}
          </button>
          {act && (
            <button class={danger ? "primary danger" : "primary"} aria-disabled={busy}>
              {confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

export function Overlays(): JSX.Element {
  const question = useCell(shown);
  const words = useCell(notice);
  return (
    <>
      {question && <Dialog key={question.serial} question={question} />}
      <div role="status">{words && <p class="toast">{words}</p>}</div>
    </>
  );
}
