import { post, problemOf, remove, stream, type Task, urlOf } from "../lib/api";
import { counted, pairs, words } from "../lib/format";
import { Badge, Words } from "../ui/basics";
import { ask, type Question, tell, toast } from "../ui/dialog";

// Changes of one task or of many, each with a confirmation.

export interface Target {
  id: number;
  name: string | null;
  status: Task["status"];
}

interface Batch<Name extends string> extends Omit<Question<Name>, "title" | "body" | "act"> {
  warning?: string;
  done: string;
  /** Gives the change of one task. */
  plan: (values: Record<Name, string>, cancelled: AbortSignal) => (task: number) => Promise<unknown>;
}

function confirm<Name extends string>(tasks: Target[], batch: Batch<Name>, then?: () => void): void {
  const subject = tasks.length === 1 ? `task ${tasks[0]?.id ?? ""}` : counted(tasks.length, "task");
  const act = async (values: Record<Name, string>, cancelled: AbortSignal): Promise<void> => {
    const change = batch.plan(values, cancelled);
    const refusals = new Map<number, string>();
    for (const [count, { id }] of tasks.entries()) {
      if (cancelled.aborted) return toast(`Cancelled after ${count} of ${subject}.`);
      await change(id).catch((error: unknown) => {
        if (tasks.length === 1) throw error;
        refusals.set(id, problemOf(error).message);
      });
    }
    then?.();
    if (refusals.size === 0) return toast(`${batch.done} ${subject}.`);
    const results = tasks.map(({ id }) => (
      <li key={id}>
        <b>#{id}</b>{" "}
        <span class={refusals.has(id) ? "error" : ""}>
          <Words text={refusals.get(id) ?? batch.done} />
        </span>
      </li>
    ));
    tell(
      `${refusals.size} of ${subject} were not changed`,
      <ul class="targets" tabIndex={0}>
        {results}
      </ul>,
    );
  };
  const body = (
    <>
      {batch.warning && <p>{batch.warning}</p>}
      <ul class="targets" tabIndex={tasks.length > 6 ? 0 : undefined}>
        {tasks.map((task) => (
          <li key={task.id}>
            <b>#{task.id}</b> <span>{task.name}</span> <Badge status={task.status} />
          </li>
        ))}
      </ul>
    </>
  );
  ask({ ...batch, title: `${batch.confirm} ${subject}?`, body, act });
}

export function stop(tasks: Target[], then?: () => void, force = false): void {
  const warning = force
    ? "It ends without waiting for its silent node, where a copy may run on."
    : "Replicas get SIGTERM, and are killed after their grace time.";
  const plan = () => (task: number) => post("/tasks/{task}/stop", { task, force });
  confirm(tasks, { confirm: "Stop", danger: true, done: "Stopping", warning, plan }, then);
}

export function erase(tasks: Target[], then?: () => void): void {
  const warning = "Records, logs and metrics are deleted for good. Files on volumes stay.";
  const plan = () => (task: number) => remove("/tasks/{task}", { task });
  confirm(tasks, { confirm: "Delete", danger: true, done: "Deleted", warning, plan }, then);
}

export function label(tasks: Task[], then?: () => void): void {
  const keys = [...new Set(tasks.flatMap((task) => Object.keys(task.labels)))];
  const fields = {
    labels: { label: "Set", placeholder: "stage=sft, keep=yes" },
    unlabel: { label: "Remove", placeholder: "keys", hint: keys.length > 0 ? `In use: ${keys.join(", ")}` : "" },
  };
  const plan = (values: Record<keyof typeof fields, string>) => {
    const revision = { labels: pairs(values.labels), unlabel: words(values.unlabel) };
    return (task: number) => post("/tasks/{task}/revise", { task }, revision);
  };
  confirm(tasks, { confirm: "Label", done: "Labelled", fields, plan }, then);
}

/** Only a finished task can be deleted, so this waits for its end. */
export function stopAndErase(tasks: Target[]): void {
  const warning = "It is stopped first. Its record, logs and metrics are then deleted for good; files on volumes stay.";
  const plan = (_: object, signal: AbortSignal) => async (task: number) => {
    await post("/tasks/{task}/stop", { task });
    await stream(urlOf("/tasks/{task}/watch", { task }), { signal }, () => undefined);
    await remove("/tasks/{task}", { task });
  };
  confirm(tasks, { confirm: "Delete", danger: true, done: "Deleted", warning, plan });
}
