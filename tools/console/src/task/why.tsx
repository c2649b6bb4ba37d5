import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";

import type { Schema, Task } from "../lib/api";
import { moment, resources, sentence } from "../lib/format";
import { type Query, refresh, useQuery } from "../lib/query";
import { Loaded, toneOf, Words } from "../ui/basics";
import { remedyCommand } from "./remedies";

interface Props {
  task: Task;
  me: Schema["Visitor"];
}

function Remedy({ remedy, task, me }: Props & { remedy: Schema["Remedy"] }): JSX.Element {
  const command = remedyCommand(remedy, task, me);
  const line = ["troupe", ...remedy.command].join(" ");
  const text = remedy.command.length > 0 ? remedy.message.replace(line, () => `\`${line}\``) : remedy.message;
  return (
    <li>
      <span>
        <Words text={text} />
      </span>
      {command && (
        <button type="button" onClick={command.run}>
          {command.label}
        </button>
      )}
    </li>
  );
}

function Evidence({ why }: { why: Schema["Why"] }): JSX.Element {
  const holders = why.holders.map(
    (holder) => `task ${holder.task} of ${holder.owner} (${resources(holder.resources)})`,
  );
  return (
    <>
      {why.queue_position !== null && (
        <p class="muted">
          Queue position {why.queue_position}
          {why.estimated_start && `; expected to start by ${moment(why.estimated_start)}`}.
          {holders.length > 0 && ` Held by ${holders.join(", ")}.`}
        </p>
      )}
      {why.last_lines.length > 0 && <pre>{why.last_lines.join("\n")}</pre>}
      {why.stacks.map((stack) => (
        <details key={stack.replica}>
          <summary>The stack of replica {stack.replica}</summary>
          <pre>{stack.lines.join("\n")}</pre>
        </details>
      ))}
    </>
  );
}

export type WhyQuery = Query<Schema["Why"]>;

export function useWhy(task: Task): WhyQuery {
  // The answer for a stalled task is costly: it takes stacks from the replicas.
  const seconds = task.substatus === "Stalled" ? 60 : 3;
  const query = useQuery("/tasks/{task}/why", { task: task.id }, task.finished_at ? 0 : seconds);
  const state = [task.status, task.substatus, task.reason].join();
  const seen = useRef(state);
  useEffect(() => {
    if (seen.current !== state) refresh();
    seen.current = state;
  }, [state]);
  return query;
}

/** `brief` leaves the room to a log or a terminal. */
export function Why({ task, me, query, brief }: Props & { query: WhyQuery; brief: boolean }): JSX.Element {
  const tone = task.status === "Running" && query.data?.reason ? "wary" : toneOf(task.status);
  return (
    <section class={`why ${tone}`} aria-label="Why">
      <Loaded query={query}>
        {(why) => (
          <>
            <p class="answer" aria-live="polite">
              <Words text={sentence(why.message)} />
            </p>
            {!brief && <Evidence why={why} />}
            {!brief && why.remedies.length > 0 && (
              <ul class="remedies" aria-label="What you can do">
                {why.remedies.map((remedy) => (
                  <Remedy key={remedy.message} remedy={remedy} task={task} me={me} />
                ))}
              </ul>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}
