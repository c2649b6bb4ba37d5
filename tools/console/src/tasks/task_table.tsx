import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

import type { Task } from "../lib/api";
import { duration, number, span } from "../lib/format";
import type { Query } from "../lib/query";
import { useFilters } from "../lib/router";
import { Ago, Badge, Chips, TaskLink } from "../ui/basics";
import { Choices } from "../ui/filters";
import { RowMenu } from "../ui/menu";
import { type Column, QueryTable, word } from "../ui/table";
import { commandsFor, may } from "./actions";
import { erase, label, stop } from "./batch";

export function TaskStatus({ task }: { task: Task }): JSX.Element {
  const detail = task.substatus ?? (task.status === "Stopped" ? null : task.reason);
  return (
    <span title={task.message}>
      <Badge status={task.status} /> {detail && <small class="detail">{detail}</small>}
    </span>
  );
}

/** An array's has its range, and a member's its index. */
export function titleOf({ name, array }: Task): string {
  return array ? `${name}[${array.index ?? array.range}]` : name;
}

export function NameCell({ id, name }: { id: number; name: string }): JSX.Element {
  return (
    <span class="name" title={name}>
      <TaskLink id={id}>{name}</TaskLink> <small>#{id}</small>
    </span>
  );
}

const optional: Column<Task>[] = [
  { title: "Owner", ...word("owner"), cell: (task) => task.owner },
  { title: "Project", ...word("project"), cell: (task) => task.project },
  { title: "Pool", ...word("pool"), cell: (task) => task.actual_pool ?? task.pool },
  { title: "Priority", sort: "priority", kind: "minor", cell: (task) => task.priority },
  { title: "Spec", ...word("spec"), cell: (task) => task.spec },
  { title: "Type", cell: (task) => task.type },
  { title: "Class", cell: (task) => task.class },
  { title: "Replicas", kind: "number", cell: (task) => task.replica_count },
  { title: "GPUs each", kind: "number", cell: (task) => number(task.resources.gpus) },
  { title: "Labels", cell: (task) => <Chips of={task.labels} /> },
  { title: "Created", sort: "created", kind: "minor", cell: (task) => <Ago time={task.created_at} /> },
  { title: "Updated", sort: "updated", kind: "minor", cell: (task) => <Ago time={task.updated_at} /> },
  {
    title: "Ran",
    sort: "ran",
    kind: "number minor",
    cell: (task) => duration(span(task.started_at, task.finished_at)),
  },
];
const usual = ["Owner", "Project", "Pool", "Priority", "Spec", "Created", "Updated", "Ran"];

export function TaskColumns(): JSX.Element {
  return <Choices name="column" label="Columns" options={optional.map((column) => column.title)} usual={usual} />;
}

export function useColumns<Row>(all: Column<Row>[], byDefault: string[]): Column<Row>[] {
  const chosen = useFilters().all("column");
  if (chosen.length === 0) return all.filter(({ title }) => byDefault.includes(title));
  // What was asked for is shown on a phone too.
  return all
    .filter(({ title }) => chosen.includes(title))
    .map((column) => ({ ...column, kind: column.kind?.replace("minor", "") }));
}

function BatchBar({ tasks, clear }: { tasks: Task[]; clear: () => void }): JSX.Element {
  const offers = [
    ["Stop", "stop", stop],
    ["Delete", "rm", erase],
    ["Label", "label", label],
  ] as const;
  return (
    <div class="batch" role="group" aria-label="Batch actions">
      <b>{tasks.length} selected</b>
      {offers.map(([verb, action, run]) => {
        const able = tasks.filter((task) => may(task, action));
        return (
          able.length > 0 && (
            <button type="button" key={verb} onClick={() => run(able, clear)}>
              {verb} {able.length}
            </button>
          )
        );
      })}
      <button type="button" class="quiet" onClick={clear}>
        Clear
      </button>
    </div>
  );
}

export function TaskTable({ query, empty }: { query: Query<Task[]>; empty: ComponentChildren }): JSX.Element {
  const [ids, setIds] = useState<number[]>([]);
  const tasks = query.data ?? [];
  const selected = tasks.filter((task) => ids.includes(task.id));
  const box = (name: string, these: Task[]): JSX.Element => {
    const checked = these.every((task) => ids.includes(task.id));
    const own = these.map((task) => task.id);
    const toggle = (): void => setIds(checked ? ids.filter((id) => !own.includes(id)) : [...ids, ...own]);
    return <input type="checkbox" aria-label={name} checked={checked} onChange={toggle} />;
  };
  const columns: Column<Task>[] = [
    {
      title: "Select",
      kind: "select",
      head: box("Select all", tasks),
      cell: (task) => box(`Select task ${task.id}`, [task]),
    },
    { title: "Name", sort: "name", ascending: true, cell: (task) => <NameCell id={task.id} name={titleOf(task)} /> },
    { title: "Status", sort: "status", ascending: true, cell: (task) => <TaskStatus task={task} /> },
    ...useColumns(optional, usual),
    {
      title: "Actions",
      kind: "actions",
      cell: (task) => (
        <>
          <a href={`/tasks/${task.id}/logs`} aria-label={`Logs of task ${task.id}`}>
            Logs
          </a>
          <RowMenu of={`task ${task.id}`} commands={commandsFor(task)} />
        </>
      ),
    },
  ];
  return (
    <>
      <QueryTable label="Tasks" query={query} columns={columns} rowKey={(task) => task.id} empty={empty} />
      {selected.length > 0 && <BatchBar tasks={selected} clear={() => setIds([])} />}
    </>
  );
}
