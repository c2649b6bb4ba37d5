import type { JSX } from "preact";

import { Scope } from "../dashboard/idle";
import type { Schema } from "../lib/api";
import { amount, number, percent, type Unit } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Card, Loaded, Stats } from "../ui/basics";
import { Chart } from "../ui/chart";
import { FilterBar, PoolChoice, Range } from "../ui/filters";
import type { Grid } from "../ui/plot_options";
import { Table } from "../ui/table";

const charts: [title: string, unit: Unit, metrics: Record<string, string>][] = [
  ["GPUs", "number", { gpu_allocation: "allocated", gpu_capacity: "capacity", queued_gpus: "queued" }],
  ["GPU utilisation", "percent", { gpu_utilisation: "average" }],
  ["Fragmentation", "percent", { fragmentation: "average" }],
  ["CPUs", "cores", { cpu_allocation: "allocated", cpu_capacity: "capacity" }],
  ["Memory", "bytes", { memory_allocation: "allocated", memory_capacity: "capacity" }],
  ["Queued tasks", "number", { queued_tasks: "average" }],
];

function PoolCharts({ pool, grid }: { pool: Schema["Place"]; grid: Grid }): JSX.Element {
  return (
    <Card title={`Pool ${pool.name}`}>
      <div class="charts">
        {charts.map(([title, unit, metrics]) => {
          const lines = Object.entries(metrics).map(([metric, label]) => ({
            label,
            points: pool.series.find((series) => series.metric === metric)?.points ?? [],
          }));
          return (
            <Chart
              key={title}
              title={title}
              unit={unit}
              grid={grid}
              lines={lines}
              figure={amount(pool.now[Object.keys(metrics)[0] ?? ""], unit)}
            />
          );
        })}
      </div>
    </Card>
  );
}

function Hours({
  title,
  titles,
  rows,
}: {
  title: string;
  titles: [string, string, string];
  rows: Schema["Hours"][];
}): JSX.Element {
  return (
    <Card title={title}>
      <Table
        label={title}
        rows={rows}
        columns={[
          { title: titles[0], cell: (row) => row.name || "(none)" },
          { title: titles[1], kind: "number", cell: (row) => number(row.count) },
          { title: titles[2], kind: "number", cell: (row) => number(row.gpu_hours) },
        ]}
        empty="None in this range."
      />
    </Card>
  );
}

export function Usage({ me }: { me: Schema["Visitor"] }): JSX.Element {
  const filters = useFilters();
  const query = useQuery(
    "/reports/resources",
    { ...filters.pick("pool", "until"), since: filters.get("since") || "1d" },
    30,
  );
  return (
    <>
      <FilterBar>
        <Range usual="Last 1d" />
        <PoolChoice />
        <Scope me={me} />
      </FilterBar>
      <Stats
        query={query}
        of={{
          "GPU hours": (report) => number(report.gpu_hours),
          Goodput: (report) => percent(report.goodput),
          Interruptions: (report) => number(report.interruptions.reduce((sum, cause) => sum + cause.count, 0)),
        }}
      />
      <Loaded query={query}>
        {(report) => (
          <>
            <div class="columns three">
              <Hours title="By user" titles={["User", "Tasks", "GPU hours"]} rows={report.users} />
              <Hours title="By project" titles={["Project", "Tasks", "GPU hours"]} rows={report.projects} />
              <Hours title="Interruptions" titles={["Cause", "Times", "GPU hours lost"]} rows={report.interruptions} />
            </div>
            {report.pools.map((pool) => (
              <PoolCharts key={pool.name} pool={pool} grid={report} />
            ))}
          </>
        )}
      </Loaded>
    </>
  );
}
