import type { JSX } from "preact";

import type { Schema, Task } from "../lib/api";
import { ago, amount, duration, listed, moment, number, sentence, span, unknown } from "../lib/format";
import { may } from "../tasks/actions";
import { Badge, Card, Stats, toneOf } from "../ui/basics";
import { type Column, QueryTable, usePage } from "../ui/table";
import { Dependencies, Members } from "./succession";
import type { WhyQuery } from "./why";

interface Props {
  task: Task;
  why: WhyQuery;
}

function Timeline({ task, why }: Props): JSX.Element {
  const position = task.status === "Queued" ? why.data?.queue_position : null;
  const stages = task.timeline ?? [];
  const last = stages.findLast((stage) => stage.started_at);
  return (
    <ol class="timeline">
      {stages.map((each) => {
        const { stage, started_at, finished_at } = each;
        const lasts = stage !== "submission" && stage !== "completion";
        const reached = each === last ? toneOf(task.status) : "passed";
        return (
          <li key={stage} class={started_at ? reached : "ahead"} aria-current={each === last ? "step" : undefined}>
            <b>{sentence(stage)}</b>
            <span>{moment(started_at)}</span>
            {started_at && lasts && <span>{duration(span(started_at, finished_at))}</span>}
            {started_at && stage === "completion" && <span>{task.status}</span>}
            {stage === "queuing" && position && <span>Position {position}</span>}
          </li>
        );
      })}
    </ol>
  );
}

function columnsOf(task: Task): Column<Schema["Replica"]>[] {
  const link = (tab: string, label: string, index: number): JSX.Element => (
    <a href={`/tasks/${task.id}/${tab}?replica=${index}`} aria-label={`${label} of replica ${index}`}>
      {label}
    </a>
  );
  return [
    { title: "Replica", cell: (replica) => replica.index },
    { title: "Role", kind: "minor", cell: (replica) => replica.role },
    {
      title: "Status",
      cell: ({ status, ready }) => (
        <>
          <Badge status={status} /> {status === "Running" && !ready && <small>not ready</small>}
        </>
      ),
    },
    { title: "Node", cell: (replica) => replica.node },
    { title: "GPUs", kind: "minor", cell: (replica) => listed(replica.gpus) },
    { title: "Exit code", kind: "number", cell: (replica) => replica.exit_code },
    {
      title: "Details",
      kind: "prose minor",
      cell: ({ message, address, ports, restarts }) => {
        const places = Object.entries(ports).map(([name, port]) => `${name} at ${address ?? ""}:${port}`);
        return [message, ...places, restarts ? `restarts: ${restarts}` : ""].filter(Boolean).join("; ") || unknown;
      },
    },
    {
      title: "Links",
      kind: "actions",
      cell: ({ index, status }) => (
        <>
          {may(task, "exec") && status === "Running" && link("terminal", "Terminal", index)}
          {link("logs", "Logs", index)}
          {link("events", "Events", index)}
        </>
      ),
    },
  ];
}

export function Status({ task, why }: Props): JSX.Element {
  const { progress } = task;
  const replicas = usePage({ data: task.replicas ?? [] }, 100);
  return (
    <>
      <Card title="Timeline">
        <Timeline task={task} why={why} />
      </Card>
      {progress && (progress.step ?? progress.loss) !== null && (
        <Stats
          query={{ data: progress }}
          of={{
            Step: ({ step }) => number(step),
            Loss: ({ loss }) => amount(loss, "number"),
            "Last progress": ({ progress_at }) => ago(progress_at),
            "Last checkpoint": ({ checkpoint_at }) => ago(checkpoint_at),
          }}
        />
      )}
      {task.after && <Dependencies after={task.after} />}
      {task.members ? (
        <Members array={task.id} members={task.members} />
      ) : (
        <Card title="Replicas">
          <QueryTable label="Replicas" query={replicas} columns={columnsOf(task)} empty="It has not been placed." />
        </Card>
      )}
    </>
  );
}
