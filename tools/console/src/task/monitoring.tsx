import type { JSX } from "preact";

import type { Schema, Task } from "../lib/api";
import { duration, secondsOf } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Card, Empty, Loaded } from "../ui/basics";
import { Choice, FilterBar, Range } from "../ui/filters";
import { MetricCharts } from "../ui/metric_charts";
import type { Mark } from "../ui/plot_options";
import { ReplicaChoice } from "./replica_choice";

function marksOf({ series, step, attempts_started_at, checkpoint_at }: Schema["Metrics"]): Mark[] {
  const restarts = attempts_started_at.slice(1).map((time): Mark => ({ kind: "restart", time: secondsOf(time) }));
  // Only the last checkpoint's time is stored, but its age at each point tells when the one before was taken.
  const ages = series.filter((each) => each.metric === "checkpoint_age").flatMap((each) => each.points);
  const times = ages.flatMap(({ time, minimum }) => (typeof minimum === "number" ? [secondsOf(time) - minimum] : []));
  const saves: Mark[] = [];
  for (const time of [...times, ...(checkpoint_at ? [secondsOf(checkpoint_at)] : [])].sort((a, b) => b - a)) {
    if (time < (saves.at(-1)?.time ?? Infinity) - step - 2) saves.push({ kind: "checkpoint", time });
  }
  return [...restarts, ...saves];
}

export function Monitoring({ task }: { task: Task }): JSX.Element {
  const parameters = useFilters().pick("by", "replica", "since", "until");
  const query = useQuery("/tasks/{task}/metrics", { task: task.id, ...parameters }, task.finished_at ? 0 : 5);
  const marks = query.data ? marksOf(query.data) : [];
  const measured = query.data?.series.some((series) => series.average !== null);
  return (
    <Card>
      <FilterBar>
        <Choice
          name="by"
          label="By"
          none="Task"
          options={[
            ["replica", "Replica"],
            ["gpu", "GPU"],
          ]}
        />
        <ReplicaChoice task={task} />
        <Range usual="Whole run" />
        <span class="gap" />
        {measured && (
          <>
            {[...new Set(marks.map((mark) => mark.kind))].map((kind) => (
              <span key={kind} class={`key ${kind}`}>
                {kind}
              </span>
            ))}
            <span class="muted">a point for each {duration(query.data?.step)}</span>
          </>
        )}
      </FilterBar>
      <Loaded query={query}>
        {(metrics) =>
          measured ? (
            <MetricCharts metrics={metrics} marks={marks} />
          ) : (
            <Empty>
              Nothing was measured here. A first sample comes 2 s after the start, and simulated GPUs have none.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
