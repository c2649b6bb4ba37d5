import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { amount, number, size, type Unit } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Card, Loaded, Stats } from "../ui/basics";
import { Chart } from "../ui/chart";
import { FilterBar, PoolChoice, Range, Search } from "../ui/filters";
import { QueryTable } from "../ui/table";

type Figures = Schema["IdleFigures"];

const figures: [title: string, unit: Unit, read: (figures: Figures) => number | null][] = [
  ["Submissions", "number", (each) => each.submissions],
  ["GPU hours", "number", (each) => each.gpu_hours],
  ["Preemption rate", "percent", (each) => (each.preemption_rate === null ? null : 100 * each.preemption_rate)],
  ["Time to first preemption", "seconds", (each) => each.time_to_first_preemption],
  ["Mean run time", "seconds", (each) => each.mean_run_time],
  ["Median run time", "seconds", (each) => each.median_run_time],
];

export function Scope({ me }: { me: Schema["Visitor"] }): JSX.Element | null {
  return me.administrator ? null : <small>Tasks count if they are yours, or of a project that you administer.</small>;
}

export function Idle({ me }: { me: Schema["Visitor"] }): JSX.Element {
  const query = useQuery("/reports/idle", { ...useFilters().pick("pool", "user", "since", "until"), points: 56 }, 30);
  const summary = figures.map(([title, unit, read]) => [title, (all: Figures) => amount(read(all), unit)] as const);
  return (
    <>
      <FilterBar>
        <Range usual="Last 14d" />
        <PoolChoice />
        <Search name="user" label="User" />
        <Scope me={me} />
      </FilterBar>
      <Stats query={query} of={Object.fromEntries(summary)} />
      <Card title="Trends">
        <Loaded query={query}>
          {(report) => (
            <div class="charts">
              {figures.map(([title, unit, read]) => {
                const points = report.trend.map((each) => ({ time: each.since, average: read(each) }));
                return <Chart key={title} title={title} unit={unit} grid={report} lines={[{ label: title, points }]} />;
              })}
            </div>
          )}
        </Loaded>
      </Card>
      <Card title="Participating users">
        <QueryTable
          label="Participating users"
          query={{ ...query, data: query.data?.users }}
          columns={[
            { title: "User", cell: (each) => each.user },
            { title: "Submissions", kind: "number", cell: (each) => number(each.submissions) },
            { title: "GPU hours", kind: "number", cell: (each) => number(each.gpu_hours) },
            { title: "GPUs asked", kind: "number", cell: (each) => number(each.gpus) },
            { title: "CPUs asked", kind: "number minor", cell: (each) => number(each.cpus) },
            { title: "Memory asked", kind: "number minor", cell: (each) => size(each.memory) },
          ]}
          empty="Nobody ran idle work in this range."
        />
      </Card>
    </>
  );
}
