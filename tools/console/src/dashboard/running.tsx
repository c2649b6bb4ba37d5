import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { types } from "../lib/choices";
import { amount, number } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { stop, stopAndErase } from "../tasks/batch";
import { NameCell, useColumns } from "../tasks/task_table";
import { Ago, Badge, Card, Stats, Words } from "../ui/basics";
import { Choice, Choices, FilterBar, PoolChoice, Search, Toggle } from "../ui/filters";
import { type Command, RowMenu } from "../ui/menu";
import { type Column, QueryTable, word } from "../ui/table";

type Row = Schema["LiveTask"];

function Waste({ low }: { low: Schema["LowUse"] }): JSX.Element {
  return (
    <>
      <Badge status={low.cause ?? "Low use"} tone="wary" /> {amount(low.wasted_gpu_hours, "number")} GPU h
      {low.message && (
        <small class="block">
          <Words text={low.message} />
        </small>
      )}
    </>
  );
}

const figure = (sort: string): Partial<Column<Row>> => ({ sort, kind: "number minor" });

const optional: Column<Row>[] = [
  { title: "Status", ...word("status"), cell: (task) => <Badge status={task.status} /> },
  { title: "Owner", ...word("owner"), cell: (task) => task.owner },
  { title: "Pool", ...word("pool"), cell: (task) => task.pool },
  { title: "Type", ...word("type"), cell: (task) => task.type },
  { title: "Spec", ...word("spec"), cell: (task) => task.spec },
  { title: "Submitted", sort: "created", kind: "minor", cell: (task) => <Ago time={task.created_at} /> },
  { title: "Replicas", ...figure("replicas"), cell: (task) => task.replica_count },
  { title: "GPUs", ...figure("gpus"), cell: (task) => number(task.resources.gpus) },
  { title: "CPUs", ...figure("cpus"), cell: (task) => number(task.resources.cpus) },
  {
    title: "GPU use",
    sort: "gpu_utilisation",
    kind: "number",
    cell: (task) => amount(task.gpu_utilisation, "percent"),
  },
  { title: "GPU memory", ...figure("gpu_memory"), cell: (task) => amount(task.gpu_memory, "bytes") },
  { title: "CPU use", ...figure("cpu"), cell: (task) => amount(task.cpu, "cores") },
  { title: "Memory", ...figure("memory"), cell: (task) => amount(task.memory, "bytes") },
  { title: "Low use", sort: "wasted", kind: "note", cell: ({ low }) => low && <Waste low={low} /> },
];
const usual = optional.map(({ title }) => title).filter((title) => !["Type", "Spec", "CPUs"].includes(title));

function commandsFor(task: Row): Command[] {
  const commands = [
    { action: "stop", label: "Stop", danger: true, run: () => stop([task]) },
    // Whoever may label a task may also delete it, once it has ended.
    { action: "label", label: "Stop and delete", danger: true, run: () => stopAndErase([task]) },
  ];
  return commands.filter(({ action }) => task.actions.includes(action));
}

function Totals(): JSX.Element {
  const pools = useQuery("/pools");
  const sum =
    (part: (pool: Schema["Pool"]) => number | null) =>
    (all: Schema["Pool"][]): string =>
      number(
        all.some((pool) => part(pool) === null) ? null : all.reduce((total, pool) => total + (part(pool) ?? 0), 0),
      );
  return (
    <Stats
      query={pools}
      of={{
        "Tasks that hold room": sum((pool) => pool.running_tasks),
        "Tasks that wait": sum((pool) => pool.queued_tasks),
        "GPUs in use": sum((pool) => pool.used.gpus),
        "GPUs free": sum((pool) => pool.free.gpus),
      }}
    />
  );
}

export function Running(): JSX.Element {
  const filters = useFilters();
  const names = [
    "name",
    "user",
    "type",
    "pool",
    "spec",
    "range",
    "statistic",
    "low",
    "low_for",
    "sort",
    "reverse",
    "cursor",
  ];
  const status = filters.get("waiting") ? [] : ["Pending", "PartiallyPending", "Running", "Stopping"];
  const query = useQuery("/live-tasks", { ...filters.pick(...names), status, limit: 100 });
  const columns: Column<Row>[] = [
    {
      title: "Name",
      sort: "name",
      ascending: true,
      cell: ({ id, name }) => (name === null ? <small>#{id} (private)</small> : <NameCell id={id} name={name} />),
    },
    ...useColumns(optional, usual),
    {
      title: "Actions",
      kind: "actions",
      cell: (task) => <RowMenu of={`task ${task.id}`} commands={commandsFor(task)} />,
    },
  ];
  return (
    <>
      <Totals />
      <Card>
        <FilterBar>
          <Search name="name" label="Name" />
          <Search name="user" label="User" />
          <Choice name="type" label="Type" options={types} />
          <PoolChoice specs />
          <Choice name="statistic" label="Use" none="average" options={["minimum", "maximum"]} />
          <Choice name="range" label="Over" none="10m" options={["1m", "1h", "6h", "1d", "7d"]} />
          <Toggle name="low" label="Low use only" />
          <Toggle name="waiting" label="Also queued" />
          <span class="gap" />
          <Choices name="column" label="Columns" options={optional.map(({ title }) => title)} usual={usual} />
        </FilterBar>
        <QueryTable
          label="Running tasks"
          query={query}
          columns={columns}
          rowKey={(task) => task.id}
          empty={filters.get("low") ? "No task is flagged." : "No such task runs."}
        />
      </Card>
    </>
  );
}
