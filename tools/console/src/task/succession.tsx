import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { Badge, Card, TaskLink } from "../ui/basics";
import { type Column, QueryTable, Table, usePage } from "../ui/table";

const deeds: Record<Schema["Dependency"]["on"], string> = {
  success: "succeed",
  failure: "fail",
  any: "end",
  start: "start",
  each: "succeed",
};

export function Dependencies({ after }: { after: Schema["Dependency"][] }): JSX.Element {
  return (
    <Card title="Dependencies">
      <Table
        label="Dependencies"
        rows={after}
        columns={[
          { title: "Task", cell: ({ task }) => <TaskLink id={task} /> },
          { title: "Must", cell: ({ on }) => deeds[on] },
          { title: "Met", cell: ({ met }) => (met ? "yes" : "no") },
        ]}
        empty="It waits for no task."
      />
    </Card>
  );
}

const columns: Column<Schema["ArrayMember"]>[] = [
  { title: "Index", cell: ({ index }) => index },
  { title: "Task", cell: ({ id }) => <TaskLink id={id} /> },
  { title: "Status", cell: ({ status }) => <Badge status={status} /> },
  { title: "Reason", kind: "minor", cell: ({ reason }) => reason },
  { title: "Exit code", kind: "number", cell: (member) => member.exit_code },
  {
    title: "Links",
    kind: "actions",
    cell: ({ id, index }) => (
      <a href={`/tasks/${id}/logs`} aria-label={`Logs of member ${index}`}>
        Logs
      </a>
    ),
  },
];

export function Members({ array, members }: { array: number; members: Schema["ArrayMember"][] }): JSX.Element {
  return (
    <Card title="Members">
      <QueryTable label="Members" query={usePage({ data: members }, 100)} columns={columns} empty="All were deleted." />
      <p>
        <a href={`/?array=${array}`}>Filter and change them in the list</a>
      </p>
    </Card>
  );
}
