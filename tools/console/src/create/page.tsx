import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import { newKey, post, type Problem, problemOf, type Schema } from "../lib/api";
import { sentence } from "../lib/format";
import { useQuery } from "../lib/query";
import { go } from "../lib/router";
import { Card, Failure, Heading, Loaded } from "../ui/basics";
import { Input } from "../ui/controls";
import { toast } from "../ui/dialog";
import { edited, fromJson, hoisted, type Mapping, read, written } from "./draft";
import { placeOf } from "./errors";
import type { Sheet } from "./fields";
import { Form, formKeys, poolOf } from "./form";
import { Room, sizeOf } from "./room";

interface Props {
  /** The id of the task that is cloned, if any. */
  original: string;
  me: Schema["Visitor"];
}

/** While the text cannot be read, the task is the last one that could. */
function useTask(text: string): { task: Mapping; flaw?: string } {
  const last = useRef<Mapping>({});
  return useMemo(() => {
    try {
      return { task: (last.current = read(text)) };
    } catch (error) {
      return { task: last.current, flaw: problemOf(error).message };
    }
  }, [text]);
}

function Editor({ original, me, clone }: Props & { clone?: Schema["Clone"] }): JSX.Element {
  const first = clone ? written(hoisted(fromJson(clone.request))) : "";
  // It outlasts a reload, and a look at another page.
  const kept = `draft ${me.user} ${original}`;
  const [text, setText] = useState(sessionStorage.getItem(kept) ?? first);
  const [refusal, setRefusal] = useState<Problem>();
  const [busy, setBusy] = useState(false);
  const { task, flaw } = useTask(text);
  // However often this very text is sent, it makes one task.
  const key = useMemo(newKey, [text]);
  const pools = useQuery("/pools").data ?? [];

  const change = (next: string): void => {
    setText(next);
    setRefusal(undefined);
    if (next.length < 1 << 20) sessionStorage.setItem(kept, next);
  };
  const sheet: Sheet = {
    task,
    set: (path, value) => change(edited(text, path, value)),
    errorAt: (path) => (placed?.key === path.join(".") ? placed.words : undefined),
  };
  const pool = poolOf(task, pools);
  const room = useQuery("/capacity", pools.length > 0 ? sizeOf(task, pool?.name) : null);
  const placed = placeOf(refusal ?? room.problem, formKeys);
  useEffect(() => {
    if (refusal) document.querySelector("fieldset .error:not(:empty)")?.scrollIntoView({ block: "center" });
  }, [refusal]);

  const submit = async (): Promise<void> => {
    if (busy || flaw) return;
    setBusy(true);
    try {
      const cleared = Object.fromEntries(Object.keys(clone?.request ?? {}).map((name) => [name, null]));
      const made = clone
        ? await post("/tasks/{task}/clone", { task: original }, { ...cleared, ...task }, key)
        : await post("/tasks", {}, task, key);
      sessionStorage.removeItem(kept);
      if (made.warnings?.length) toast(`${sentence(made.warnings.join("; "))}.`);
      go(`/tasks/${made.id}`, { replace: true });
    } catch (error) {
      setRefusal(problemOf(error));
      setBusy(false);
    }
  };

  return (
    <div class="editor">
      <fieldset disabled={Boolean(flaw)} aria-label="The task as a form">
        <Form sheet={sheet} me={me} pools={pools} obstacles={clone?.obstacles ?? []} />
      </fieldset>
      <div class="side">
        <Card title="YAML" tools={<small>Any key of a task file works here.</small>}>
          <div class="yaml">
            <Input
              kind="area"
              label="YAML"
              value={text}
              onChange={change}
              error={flaw}
              placeholder="Fill in the form, or paste a task file."
            />
          </div>
          {flaw && <Failure>{flaw}</Failure>}
        </Card>
        <Room task={task} query={room} pool={pool} />
        {refusal && <Failure>{refusal.message}</Failure>}
        <div class="buttons">
          <button type="button" disabled={text === first} onClick={() => change(first)}>
            Reset
          </button>
          <button type="button" class="primary" aria-disabled={busy || Boolean(flaw)} onClick={() => void submit()}>
            Submit
          </button>
        </div>
      </div>
    </div>
  );
}

export function Create(props: Props): JSX.Element {
  const { original } = props;
  const query = useQuery("/tasks/{task}/clone", original ? { task: original } : null, 0);
  return (
    <>
      <Heading title={original ? `Clone task ${original}` : "Create task"} />
      {original ? (
        <Loaded query={query}>{(clone) => <Editor {...props} clone={clone} />}</Loaded>
      ) : (
        <Editor {...props} />
      )}
    </>
  );
}
