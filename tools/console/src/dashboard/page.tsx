import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { statuses, classes, types } from "../lib/choices";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { TaskColumns, TaskTable } from "../tasks/task_table";
import { Card, Heading, type Section, Sections } from "../ui/basics";
import { Choice, Choices, FilterBar, PoolChoice, Range, Search } from "../ui/filters";
import { Idle } from "./idle";
import { Running } from "./running";
import { Services } from "./services";

function AllTasks(): JSX.Element {
  const filters = useFilters();
  const names = [
    "name",
    "user",
    "type",
    "status",
    "class",
    "pool",
    "spec",
    "since",
    "until",
    "sort",
    "reverse",
    "cursor",
  ];
  const query = useQuery("/reports/tasks", { ...filters.pick(...names), actions: true });
  const possible = statuses.filter((status) => status !== "Succeeded" || filters.get("type") !== "service");
  return (
    <Card>
      <FilterBar>
        <Search name="name" label="Name" />
        <Search name="user" label="User" />
        <Choice name="type" label="Type" options={types} clears={["status"]} />
        <Choices name="status" label="Status" options={possible} />
        <Choice name="class" label="Class" options={classes} />
        <PoolChoice specs />
        <Range usual="Last 14d" />
        <span class="gap" />
        <TaskColumns />
      </FilterBar>
      <TaskTable query={query} empty="No task that you may see was created in this range, with these filters." />
    </Card>
  );
}

const sections: Section<{ me: Schema["Visitor"] }>[] = [
  { slug: "", label: "Running tasks", View: Running },
  { slug: "all", label: "All tasks", View: AllTasks },
  { slug: "idle", label: "Idle tasks", View: Idle },
  { slug: "services", label: "Inference services", View: Services },
];

export function Dashboard({ slug, me }: { slug?: string; me: Schema["Visitor"] }): JSX.Element {
  return (
    <>
      <Heading title="Task dashboard" />
      <Sections base="/dashboard" slug={slug} sections={sections} props={{ me }} />
    </>
  );
}
