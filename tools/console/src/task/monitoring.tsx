import type { JSX } from "preact";

import type { Schema, Task } from "../lib/api";
import { counted, duration, secondsOf } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Card, Empty, Loaded } from "../ui/basics";
import { type Mark, MetricCharts } from "../ui/chart";
import { Choice, FilterBar, Range } from "../ui/filters";
import { ReplicaChoice } from "./replica_choice";

function marksOf({ series, step, attempts_started_at, checkpoint_at }: Schema["Metrics"]): Mark[] {
  const restarts = attempts_started_at.slice(1).map((time): Mark => ({ kind: "restart", time: secondsOf(time) }));
  // Only the last checkpoint's time is stored. The others are where its age has dropped.
  const ages = series.find((each) => each.metric === "checkpoint_age")?.points ?? [];
  const saves: number[] = [];
  let before = Infinity;
  for (const { time, minimum, maximum } of ages) {
    if (typeof minimum !== "number" || typeof maximum !== "number") continue;
    if (minimum < Math.min(before, step)) saves.push(secondsOf(time) + step / 2);
    before = maximum;
  }
  const last = checkpoint_at ? [secondsOf(checkpoint_at)] : [];
  const earlier = saves.filter((time) => last.every((exact) => Math.abs(exact - time) > step));
  return [...restarts, ...[...earlier, ...last].map((time): Mark => ({ kind: "checkpoint", time }))];
}

export function Monitoring({ task }: { task: Task }): JSX.Element {
  const parameters = useFilters().pick("by", "replica", "since", "until");
  const query = useQuery("/tasks/{task}/metrics", { task: task.id, ...parameters }, task.finished_at ? 0 : 5);
  const marks = query.data ? marksOf(query.data) : [];
  const count = (kind: Mark["kind"]): number => marks.filter((mark) => mark.kind === kind).length;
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
            <span class="key restart">{counted(count("restart"), "restart")}</span>
            <span class="key checkpoint">{counted(count("checkpoint"), "checkpoint")}</span>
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
