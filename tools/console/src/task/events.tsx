import type { JSX } from "preact";

import type { Schema, Task } from "../lib/api";
import { moment } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Card, Words } from "../ui/basics";
import { FilterBar } from "../ui/filters";
import { type Column, QueryTable, usePage } from "../ui/table";
import { ReplicaChoice } from "./replica_choice";

export const eventColumns: Column<Schema["Event"]>[] = [
  { title: "Time", cell: (event) => moment(event.time) },
  { title: "Event", cell: (event) => <b>{event.reason}</b> },
  { title: "Attempt", kind: "number minor", cell: (event) => event.attempt },
  { title: "Replica", kind: "number minor", cell: (event) => event.replica },
  { title: "Node", kind: "minor", cell: (event) => event.node },
  { title: "Message", kind: "prose", cell: (event) => <Words text={event.message} /> },
];

export function Events({ task }: { task: Task }): JSX.Element {
  const query = useQuery("/tasks/{task}/events", { task: task.id, ...useFilters().pick("replica") }, 2);
  const page = usePage({ ...query, data: query.data?.toReversed() });
  return (
    <Card>
      <FilterBar>
        <ReplicaChoice task={task} />
      </FilterBar>
      <QueryTable
        label="Events, newest first"
        query={page}
        columns={eventColumns}
        empty="Nothing has happened to it."
      />
    </Card>
  );
}
