import type { JSX } from "preact";

import { post, type Schema } from "../lib/api";
import { listed, moment, words } from "../lib/format";
import { useQuery } from "../lib/query";
import { Badge, Card, Loaded, TaskLink, Words } from "../ui/basics";
import { metricTitles } from "../ui/metric_charts";
import { ask, given } from "../ui/dialog";
import { Table } from "../ui/table";
import { Collection, deletion } from "./collection";

type Alert = Schema["Alert"];

const triggers = [
  ["status", "A task reaches a status"],
  ["stall", "A task stalls"],
  ["preemption", "A task is preempted"],
  ["wait", "A task waits long"],
  ["metric", "A metric passes a threshold"],
  ["node", "A node is bad"],
] as const;
const breaches = ["above", "below", ["nan", "NaN or infinite"]] as const;
const metrics = Object.entries(metricTitles).filter(([metric]) => metric !== "ready" && metric !== "restarts");

function edit(alert?: Alert): void {
  const on =
    (...wanted: string[]) =>
    (values: Record<string, string>): boolean =>
      wanted.includes(values.on ?? "");
  const breach = alert?.nan ? "nan" : alert?.below == null ? "above" : "below";
  ask({
    title: alert ? `Edit ${alert.name}` : "Add an alert",
    fields: {
      name: { label: "Name", required: true, when: () => !alert },
      on: { label: "Fires when", value: alert?.on ?? "status", options: triggers, when: () => !alert },
      status: {
        label: "Statuses",
        value: alert?.status.join(", "),
        placeholder: "any end, or such as Failed, Error",
        when: on("status"),
      },
      metric: { label: "Metric", value: alert?.metric ?? "loss", options: metrics, when: on("metric") },
      breach: { label: "Is", value: breach, options: breaches, when: on("metric") },
      threshold: {
        label: "Threshold",
        value: String(alert?.above ?? alert?.below ?? ""),
        required: true,
        when: (values) => on("metric")(values) && values.breach !== "nan",
      },
      for: {
        label: "For",
        value: alert?.for ? `${alert.for}s` : "",
        placeholder: "a moment, or such as 10m",
        when: on("metric"),
      },
      wait: {
        label: "For",
        value: alert?.for ? `${alert.for}s` : "",
        placeholder: "such as 1h",
        required: true,
        when: on("wait"),
      },
      all: {
        label: "Among",
        value: String(alert?.all ?? false),
        options: [
          ["false", "Your tasks"],
          ["true", "All that you may see"],
        ],
        when: (values) => !on("node")(values),
      },
      pool: { label: "Pool", value: alert?.pool ?? "", placeholder: alert?.pool ? "as it is" : "any" },
      webhook: {
        label: "Webhook",
        kind: "password",
        placeholder: alert?.webhook_host ? "as it is" : "none",
        hint: "A URL on a host that administrators allow.",
      },
      format: { label: "Format", value: alert?.format ?? "plain", options: ["plain", "slack"] },
    },
    confirm: alert ? "Save" : "Add",
    act: ({ breach, threshold, status, wait, ...rest }) => {
      const keys = given({
        ...rest,
        status: rest.on === "status" || alert?.on === "status" ? words(status || "Succeeded Failed Error Stopped") : [],
        for: rest.for || wait || (breach ? "0s" : ""),
        ...(breach ? { [breach]: breach === "nan" || threshold } : {}),
      });
      return alert ? post("/alerts/{name}", { name: alert.name }, keys) : post("/alerts", {}, keys);
    },
  });
}

function scopeOf({ on, task, all, project, pool }: Alert): string {
  const whose = on === "node" ? "all nodes" : all ? "all tasks" : "your tasks";
  return listed(
    [task ? `task ${task}` : whose, project ? `project ${project}` : "", pool ? `pool ${pool}` : ""].filter(Boolean),
  );
}

export function Alerts(): JSX.Element {
  return (
    <>
      <Collection
        title="Alerts"
        about="Each tells once when it fires, and once when it clears."
        query={useQuery("/alerts")}
        nameOf={(alert) => alert.name}
        columns={[
          { title: "Name", cell: (alert) => <b>{alert.name}</b> },
          { title: "Fires when", kind: "prose", cell: (alert) => alert.condition },
          { title: "For", kind: "minor", cell: scopeOf },
          { title: "Webhook", kind: "minor", cell: (alert) => alert.webhook_host },
          { title: "Firing", kind: "number minor", cell: (alert) => alert.firing },
        ]}
        commands={(alert) => [
          { label: "Edit", run: () => edit(alert) },
          deletion("/alerts/{name}", alert.name, "Posts that it still owes are dropped."),
        ]}
        add={{ label: "Add alert", run: () => edit() }}
        empty="You have no alert."
      />
      <Card title="The latest events">
        <Loaded query={useQuery("/alert-events")}>
          {(events) => (
            <Table
              label="Alert events"
              rows={events}
              columns={[
                { title: "Time", cell: (event) => moment(event.time) },
                { title: "State", cell: (event) => <Badge status={event.firing ? "Firing" : "Cleared"} /> },
                { title: "Alert", cell: (event) => event.alert },
                { title: "Task", kind: "minor", cell: ({ task }) => (task ? <TaskLink id={task} /> : null) },
                { title: "Message", kind: "prose", cell: (event) => <Words text={event.message} /> },
                {
                  title: "Webhook",
                  kind: "note minor",
                  cell: (event) =>
                    event.delivery === "none" ? null : [event.delivery, event.problem].filter(Boolean).join(": "),
                },
              ]}
              empty="No alert has fired."
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
