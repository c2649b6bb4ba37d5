import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { amount } from "../lib/format";
import { Chart } from "./chart";
import type { Mark } from "./plot_options";

export const metricTitles: Partial<Record<Schema["Series"]["metric"], string>> = {
  loss: "Loss",
  step_rate: "Step rate",
  step: "Step",
  ready: "Ready replicas",
  restarts: "Restarts",
  request_rate: "Requests",
  error_rate: "Errors",
  latency: "Latency",
  latency_p95: "Latency, 95th percentile",
  gpu_utilisation: "GPU utilisation",
  gpu_memory: "GPU memory",
  cpu: "CPU cores",
  memory: "Memory",
  network_sent: "Network sent",
  network_received: "Network received",
  disk_read: "Disk read",
  disk_written: "Disk written",
  io_wait: "Waiting for I/O",
  checkpoint_age: "Age of the last checkpoint",
};

function labelOf({ replica, gpu }: Schema["Series"]): string {
  if (replica == null) return "average";
  return gpu == null ? `replica ${replica}` : `replica ${replica}, GPU ${gpu}`;
}

/** A chart for each metric, with a line for each of its series. */
export function MetricCharts({ metrics, marks }: { metrics: Schema["Metrics"]; marks?: Mark[] }): JSX.Element {
  const charts: JSX.Element[] = [];
  const missing: string[] = [];
  for (const [metric, title] of Object.entries(metricTitles)) {
    const all = metrics.series.filter((series) => series.metric === metric);
    const first = all.find((series) => series.average !== null);
    if (!first) {
      if (all.length > 0) missing.push(title);
      continue;
    }
    charts.push(
      <Chart
        key={metric}
        title={title}
        unit={first.unit}
        grid={metrics}
        lines={all.map((series) => ({ label: labelOf(series), points: series.points }))}
        figure={all.length === 1 ? amount(first.last, first.unit) : ""}
        marks={marks}
        trend={metric === "loss" || metric === "step"}
      />,
    );
  }
  return (
    <>
      <div class="charts">{charts}</div>
      {missing.length > 0 && <p class="padded muted">Not measured: {missing.join(" · ")}</p>}
    </>
  );
}
