import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { amount } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Badge, Card, Loaded, TaskLink } from "../ui/basics";
import { MetricCharts } from "../ui/metric_charts";
import { FilterBar, PoolChoice, Range, Search } from "../ui/filters";
import { type Column, QueryTable } from "../ui/table";

type Service = Schema["Metrics"];

function figure(
  title: string,
  metric: Schema["Series"]["metric"],
  part: "last" | "average",
  kind = "number minor",
): Column<Service> {
  const cell = (service: Service): string => {
    const series = service.series.find((each) => each.metric === metric);
    return amount(series?.[part], series?.unit ?? "number");
  };
  return { title, kind, cell };
}

export function Services(): JSX.Element {
  const filters = useFilters();
  const range = { since: filters.get("since") || "1h", until: filters.get("until") };
  const query = useQuery("/reports/services", { ...filters.pick("name", "user", "pool"), ...range, points: 0 }, 10);
  const chosen = query.data?.find(({ task }) => String(task) === filters.get("task")) ?? query.data?.[0];
  const trends = useQuery("/tasks/{task}/metrics", chosen ? { task: chosen.task, ...range } : null, 10);
  const ready = figure("Ready", "ready", "last", "number");
  const columns: Column<Service>[] = [
    {
      title: "Service",
      cell: (service) => (
        <span class="name">
          <a href={filters.link({ task: service.task })} aria-current={service === chosen}>
            {service.name}
          </a>{" "}
          <small>#{service.task}</small>
        </span>
      ),
    },
    { title: "Status", cell: (service) => <Badge status={service.status} /> },
    { title: "Owner", kind: "minor", cell: (service) => service.owner },
    {
      ...ready,
      cell: (service) => (
        <>
          {ready.cell(service)} of {service.replica_count}
        </>
      ),
    },
    figure("Restarts", "restarts", "last"),
    figure("Requests", "request_rate", "average", "number"),
    figure("Errors", "error_rate", "average"),
    figure("Latency", "latency", "average"),
    figure("GPU use", "gpu_utilisation", "average"),
  ];
  return (
    <>
      <Card>
        <FilterBar>
          <Search name="name" label="Name" />
          <Search name="user" label="User" />
          <PoolChoice />
          <Range usual="Last 1h" />
        </FilterBar>
        <QueryTable
          label="Services"
          query={query}
          columns={columns}
          empty="No service that you may see ran in this range."
        />
      </Card>
      {chosen && (
        <Card title={`Trends of ${chosen.name}`} tools={<TaskLink id={chosen.task}>Open the task</TaskLink>}>
          <Loaded query={trends}>{(metrics) => <MetricCharts metrics={metrics} />}</Loaded>
        </Card>
      )}
    </>
  );
}
