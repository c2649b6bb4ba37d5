import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { statuses } from "../lib/choices";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Card, Heading, Tabs, TaskLink } from "../ui/basics";
import { Choices, FilterBar, ListSearch, Search } from "../ui/filters";
import { TaskColumns, TaskTable } from "./task_table";

const searches = ["name", "status", "label", "project", "array"];
const scopes = [
  { scope: "", label: "Personal", empty: "You have no task yet." },
  { scope: "shared", label: "Shared", empty: "Nobody has shared a task with you." },
  { scope: "all", label: "View all", empty: "There is no task that you may see." },
];

export function Workloads({ me }: { me: Schema["Visitor"] }): JSX.Element {
  const filters = useFilters();
  const scope = filters.get("scope");
  const array = filters.get("array");
  const parameters = filters.pick(...searches, "sort", "reverse", "cursor");
  const query = useQuery(
    "/tasks",
    { ...parameters, shared: scope === "shared", all: scope === "all", actions: true },
    2,
  );
  const tabs = scopes.map((each) => ({
    label: each.label,
    href: filters.link({ scope: each.scope }),
    current: each.scope === scope,
  }));
  const empty = searches.some(filters.get) ? (
    <>
      No task matches.{" "}
      <a href={filters.link(Object.fromEntries(searches.map((name) => [name, null])))}>Clear the filters</a>
    </>
  ) : (
    scopes.find((each) => each.scope === scope)?.empty
  );
  return (
    <>
      <Heading title="Workloads">
        {me.may_submit && (
          <a class="button primary" href="/new">
            Create task
          </a>
        )}
      </Heading>
      <Tabs label="Whose tasks" tabs={tabs} />
      <Card>
        <FilterBar>
          <Search name="name" label="Name" />
          <Choices name="status" label="Status" options={statuses} />
          <ListSearch name="label" label="Labels: key=value, key" />
          <Search name="project" label="Project" />
          <span class="gap" />
          <TaskColumns />
        </FilterBar>
        {array && (
          <p class="muted">
            Only the members of array <TaskLink id={Number(array)} />.{" "}
            <a href={filters.link({ array: null })}>List all tasks</a>
          </p>
        )}
        <TaskTable key={scope} query={query} empty={empty} />
      </Card>
    </>
  );
}
