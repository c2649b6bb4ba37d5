import type { JSX } from "preact";

import { moment } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Badge, Card } from "../ui/basics";
import { FilterBar, Range, Search, Toggle } from "../ui/filters";
import { QueryTable } from "../ui/table";

export function Audit(): JSX.Element {
  const query = useQuery(
    "/audit",
    useFilters().pick("grep", "user", "action", "task", "refused", "since", "until", "cursor"),
    10,
  );
  return (
    <Card>
      <FilterBar>
        <Search name="grep" label="Text" />
        <Search name="user" label="User" />
        <Search name="action" label="Action" />
        <Search name="task" label="Task id" />
        <Range usual="All" />
        <Toggle name="refused" label="Refusals only" />
      </FilterBar>
      <QueryTable
        label="Audit log"
        query={query}
        columns={[
          { title: "Time", cell: (entry) => moment(entry.time) },
          { title: "User", cell: (entry) => entry.user || null },
          { title: "Action", cell: (entry) => entry.action },
          {
            title: "Result",
            cell: ({ result }) => <Badge status={result} tone={result === "Done" ? "good" : "bad"} />,
          },
          {
            title: "Subject",
            kind: "note",
            cell: ({ subject, tasks }) => [subject, ...tasks.slice(0, 3).map((task) => `#${task}`)].join(" ") || null,
          },
          {
            title: "Details",
            kind: "prose",
            cell: (entry) => [entry.details, entry.message].filter(Boolean).join("\n") || null,
          },
          { title: "From", kind: "minor", cell: (entry) => entry.origin },
        ]}
        empty={query.next ? "Nothing matches on this page; there may be more on the next." : "Nothing matches."}
      />
    </Card>
  );
}
