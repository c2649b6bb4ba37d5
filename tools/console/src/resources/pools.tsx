import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { classes } from "../lib/choices";
import { listed, number, resources, size, unknown } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Badge, Card, Meter, Words } from "../ui/basics";
import { Choice, FilterBar, Search } from "../ui/filters";
import { type Column, QueryTable } from "../ui/table";

function meters<Row extends { used: Schema["Amounts"] }>(limit: (row: Row) => Schema["Amounts"]): Column<Row>[] {
  return [
    { title: "GPUs", cell: (row) => <Meter used={row.used.gpus} of={limit(row).gpus} show={number} /> },
    { title: "CPUs", kind: "minor", cell: (row) => <Meter used={row.used.cpus} of={limit(row).cpus} show={number} /> },
    {
      title: "Memory",
      kind: "minor",
      cell: (row) => <Meter used={row.used.memory} of={limit(row).memory} show={size} />,
    },
  ];
}

function quotasOf(pool: Schema["Pool"]): (Schema["Quota"] & { pool: string })[] {
  const all = [
    { ...pool.pool_quota, name: "The whole pool" },
    { ...pool.user_quota, name: "You" },
    ...pool.project_quotas.map((quota) => ({ ...quota, name: `Project ${quota.name}` })),
  ];
  return all
    .filter(({ quota }) => Object.values(quota).some((limit) => limit !== null))
    .map((quota) => ({ ...quota, pool: pool.name }));
}

function Capacity(): JSX.Element {
  const query = useQuery("/capacity", useFilters().pick("gpus", "cpus", "memory", "class"), 10);
  return (
    <Card
      title="Schedulable capacity"
      tools={<small>How many replicas of a size you could start now, as one task.</small>}
    >
      <FilterBar>
        <Search name="gpus" label="GPUs" />
        <Search name="cpus" label="CPUs" />
        <Search name="memory" label="Memory" />
        <Choice name="class" label="Class" none="Default" options={classes} />
      </FilterBar>
      <QueryTable
        label="Schedulable capacity"
        query={query}
        columns={[
          { title: "Pool", cell: (room) => room.pool },
          { title: "Spec", kind: "minor", cell: (room) => room.spec },
          { title: "Size", cell: (room) => resources(room.resources) },
          { title: "GPU model", kind: "minor", cell: (room) => listed(room.gpu_model) },
          { title: "Now", kind: "number", cell: (room) => number(room.replicas) },
          { title: "With preemption", kind: "number", cell: (room) => number(room.with_preemption) },
          {
            title: "Why none",
            kind: "prose minor",
            cell: (room) => (room.message ? <Words text={room.message} /> : null),
          },
        ]}
        empty="There is no pool."
      />
    </Card>
  );
}

export function Pools(): JSX.Element {
  const query = useQuery("/pools");
  return (
    <>
      <Card title="Pools">
        <QueryTable
          label="Pools"
          query={query}
          columns={[
            {
              title: "Pool",
              cell: ({ name }) => <a href={`/resources/nodes?pool=${encodeURIComponent(name)}`}>{name}</a>,
            },
            { title: "Status", cell: (pool) => <Badge status={pool.status} /> },
            {
              title: "Nodes ready",
              kind: "number minor",
              cell: (pool) => `${pool.ready_nodes ?? unknown} of ${pool.nodes ?? unknown}`,
            },
            ...meters<Schema["Pool"]>((pool) => pool.total),
            { title: "Running", kind: "number minor", cell: (pool) => pool.running_tasks },
            { title: "Queued", kind: "number", cell: (pool) => pool.queued_tasks },
            {
              title: "Open to you",
              kind: "minor",
              cell: (pool) => (pool.admitted ? `up to ${pool.max_priority} priority` : "no"),
            },
          ]}
          empty="There is no pool."
        />
      </Card>
      <Card title="Quotas" tools={<small>Only guaranteed and standard tasks count.</small>}>
        <QueryTable
          label="Quotas"
          query={{ ...query, data: query.data?.flatMap(quotasOf) }}
          columns={[
            { title: "Pool", cell: (row) => row.pool },
            { title: "Of", cell: (row) => row.name },
            ...meters<Schema["Quota"]>((row) => row.quota),
          ]}
          empty="No quota bears on you."
        />
      </Card>
      <Capacity />
    </>
  );
}
