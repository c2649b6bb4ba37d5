import type { CSSProperties, JSX } from "preact";

import type { Schema, Task } from "../lib/api";
import { duration, listed, moment, secondsOf, span } from "../lib/format";
import { useQuery } from "../lib/query";
import { may } from "../tasks/actions";
import { Badge, Card, Empty, Stats, TaskLink, Words } from "../ui/basics";
import { type Column, QueryTable, Table } from "../ui/table";
import { bisect, BisectResult, useBisect } from "./bisect";
import { eventColumns } from "./events";

type Attempt = Schema["Attempt"];

const mostShown = 100;
const diagnoses = ["Diagnosing", "Diagnosed", "NodeFault", "NodeAvoided"];

function toneOf({ finished_at, reason }: Attempt): string {
  if (!finished_at) return "busy";
  if (!reason) return "good";
  return reason === "StopRequested" ? "plain" : "bad";
}

function TimeAxis({ task, attempts }: { task: Task; attempts: Attempt[] }): JSX.Element {
  const since = attempts[0]?.placed_at ?? task.created_at;
  const whole = span(since, task.finished_at) || 1;
  const place = (from: string, until: string | null): CSSProperties => ({
    left: `${(100 * (secondsOf(from) - secondsOf(since))) / whole}%`,
    width: `${(100 * (span(from, until) ?? 0)) / whole}%`,
  });
  return (
    <div class="axis" role="img" aria-label="The attempts over time; the table below has the same">
      {attempts.map((attempt) => (
        <div key={attempt.number}>
          <span>{attempt.number}</span>
          <div>
            <i
              class="plain"
              title="Preparing"
              style={place(attempt.placed_at, attempt.started_at ?? attempt.finished_at)}
            />
            {attempt.started_at && (
              <i
                class={toneOf(attempt)}
                title={attempt.message}
                style={place(attempt.started_at, attempt.finished_at)}
              />
            )}
          </div>
        </div>
      ))}
      <p>
        <span>{moment(since)}</span>
        <span>{task.finished_at ? moment(task.finished_at) : "now"}</span>
      </p>
    </div>
  );
}

function columnsOf({ id }: Task): Column<Attempt>[] {
  const outcome = (attempt: Attempt): string => (attempt.finished_at ? (attempt.reason ?? "Succeeded") : "Live");
  const cause = ({ message, cause: rule, faulty_nodes }: Attempt): string =>
    [message, rule && `rule ${rule}`, faulty_nodes.length > 0 && `blamed on ${listed(faulty_nodes)}`]
      .filter(Boolean)
      .join("; ");
  return [
    { title: "Attempt", cell: (attempt) => `${attempt.number} · ${attempt.kind}` },
    { title: "Outcome", cell: (attempt) => <Badge status={outcome(attempt)} tone={toneOf(attempt)} /> },
    {
      title: "Nodes",
      kind: "minor",
      cell: ({ nodes }) => listed(nodes.length > 4 ? [...nodes.slice(0, 3), `and ${nodes.length - 3} more`] : nodes),
    },
    { title: "Ran", kind: "number", cell: (attempt) => duration(span(attempt.started_at, attempt.finished_at)) },
    { title: "Time lost", kind: "number minor", cell: (attempt) => duration(attempt.time_lost) },
    { title: "From step", kind: "number minor", cell: (attempt) => attempt.resumed_from_step },
    { title: "Cause", kind: "prose", cell: (attempt) => (cause(attempt) ? <Words text={cause(attempt)} /> : null) },
    {
      title: "Links",
      kind: "actions",
      cell: ({ number }) => (
        <a href={`/tasks/${id}/logs?attempt=${number}`} aria-label={`Logs of attempt ${number}`}>
          Logs
        </a>
      ),
    },
  ];
}

function Diagnoses({ task }: { task: Task }): JSX.Element {
  const asked = useBisect(task);
  const events = useQuery("/tasks/{task}/events", { task: task.id }, task.finished_at ? 0 : 5);
  const found = events.data?.filter((event) => diagnoses.includes(event.reason)) ?? [];
  const start = may(task, "bisect") && !asked?.progress && (
    <button type="button" onClick={() => bisect(task)}>
      Bisect
    </button>
  );
  return (
    <Card title="Bisect results" tools={start}>
      {asked && <BisectResult event={asked} />}
      {(!asked || found.length > 0) && (
        <QueryTable
          label="Diagnoses"
          query={{ ...events, data: events.data && found.slice(-mostShown) }}
          columns={eventColumns}
          empty="Its nodes have not been probed."
        />
      )}
    </Card>
  );
}

export function Recovery({ task }: { task: Task }): JSX.Element {
  const all = task.attempts ?? [];
  const attempts = all.slice(-mostShown);
  const left = (kind: "restarts" | "resubmits") => (): string =>
    task.budget_left ? `${task.budget_left[kind]} of ${task.configuration?.[kind] ?? 0}` : "off";
  return (
    <>
      <Stats
        query={{ data: all }}
        of={{
          Attempts: () => String(all.length),
          "Restarts left": left("restarts"),
          "Resubmits left": left("resubmits"),
          "Time lost": () => duration(all.reduce((sum, attempt) => sum + (attempt.time_lost ?? 0), 0)),
        }}
      />
      <Card title={all.length > mostShown ? `The last ${mostShown} attempts` : "Attempts"}>
        {attempts.length > 0 && <TimeAxis task={task} attempts={attempts} />}
        <Table label="Attempts" rows={attempts} columns={columnsOf(task)} empty="It has not been placed." />
      </Card>
      <Diagnoses task={task} />
      <Card title="Related tasks">
        {task.related?.length ? (
          <ul class="targets padded">
            {task.related.map((relative) => (
              <li key={relative.task}>
                <TaskLink id={relative.task} /> <span>{relative.relation}</span> <Badge status={relative.status} />
              </li>
            ))}
          </ul>
        ) : (
          <Empty>It has no original, clone or resubmit.</Empty>
        )}
      </Card>
    </>
  );
}
