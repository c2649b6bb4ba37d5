import type { JSX } from "preact";

import { post, type Schema } from "../lib/api";
import { listed, localTime, moment, words } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { nodeCommands } from "../resources/node_commands";
import { Badge, Words } from "../ui/basics";
import { ask } from "../ui/dialog";
import { FilterBar, Search } from "../ui/filters";
import { Collection, deletion } from "./collection";

function edit(me: Schema["Visitor"], policy?: Schema["Policy"]): void {
  const typed = (items?: string | string[]): string => [items ?? []].flat().join(", ");
  const forAll = (): boolean => me.administrator && !policy?.owner;
  ask({
    title: policy ? `Edit ${policy.name}` : "Add a node policy",
    fields: {
      name: { label: "Name", required: true, when: () => !policy },
      effect: {
        label: "Effect",
        value: policy?.effect ?? "deny",
        options: [
          ["deny", "Deny: keep tasks off these nodes"],
          ["allow", "Allow: confine tasks to them"],
        ],
      },
      mode: {
        label: "Mode",
        value: policy?.mode ?? "required",
        options: [
          ["required", "Required"],
          ["preferred", "Preferred: gives way when nothing else has room"],
        ],
      },
      nodes: { label: "Nodes", value: typed(policy?.nodes), required: true, placeholder: "n1, n2" },
      users: { label: "Users", value: typed(policy?.users), placeholder: "everyone", when: forAll },
      projects: { label: "Projects", value: typed(policy?.projects), when: forAll },
      types: { label: "Workload types", value: typed(policy?.types), placeholder: "all" },
      expires: {
        label: "Expires",
        kind: "datetime-local",
        value: localTime(policy?.expires ?? ""),
        hint: "Leave it empty for never.",
      },
    },
    confirm: policy ? "Save" : "Add",
    act: ({ name, effect, mode, nodes, users, projects, types, expires }) => {
      const whose = forAll() ? { users: words(users), projects: words(projects) } : {};
      const keys = {
        effect,
        mode,
        nodes: words(nodes),
        types: words(types),
        expires: expires ? new Date(expires).toISOString() : null,
        ...whose,
      };
      return policy ? post("/policies/{name}", { name: policy.name }, keys) : post("/policies", {}, { name, ...keys });
    },
  });
}

export function Policies({ me }: { me: Schema["Visitor"] }): JSX.Element {
  return (
    <Collection
      title="Node policies"
      about={me.administrator ? "Who may use which nodes." : "Yours narrow where your own tasks run."}
      query={useQuery("/policies")}
      nameOf={(policy) => policy.name}
      columns={[
        { title: "Name", cell: (policy) => <b>{policy.name}</b> },
        { title: "Effect", cell: (policy) => `${policy.effect}, ${policy.mode}` },
        { title: "Nodes", kind: "note", cell: (policy) => listed(policy.nodes) },
        {
          title: "For",
          kind: "note minor",
          cell: ({ users, projects }) => [users, projects].flat().join(", ") || "everyone",
        },
        { title: "Types", kind: "minor", cell: (policy) => policy.types.join(", ") || "all" },
        { title: "Owner", kind: "minor", cell: (policy) => policy.owner ?? "the cluster file" },
        { title: "Expires", kind: "minor", cell: (policy) => (policy.expires ? moment(policy.expires) : "never") },
      ]}
      commands={(policy) => {
        const own = policy.owner !== null && (me.administrator || policy.owner === me.user);
        return [
          own && { label: "Edit", run: () => edit(me, policy) },
          own && deletion("/policies/{name}", policy.name, "It no longer bears on where tasks run."),
        ];
      }}
      add={{ label: "Add policy", run: () => edit(me) }}
      empty="There is no node policy."
    />
  );
}

export function Nodes(): JSX.Element {
  const query = useQuery("/nodes");
  const wanted = useFilters().get("search").toLowerCase();
  const matches = (node: Schema["Node"]): boolean =>
    [node.name, node.pool, node.status].some((word) => word.toLowerCase().includes(wanted));
  return (
    <>
      <FilterBar>
        <Search name="search" label="Node, pool or status" />
      </FilterBar>
      <Collection
        title="Nodes"
        about="Cordon one to keep new work off it, or drain it for repair."
        query={{ ...query, data: query.data?.filter(matches) }}
        nameOf={(node) => node.name}
        columns={[
          { title: "Name", cell: (node) => <b>{node.name}</b> },
          { title: "Pool", kind: "minor", cell: (node) => node.pool },
          { title: "Status", cell: (node) => <Badge status={node.status} /> },
          { title: "Free GPUs", kind: "number", cell: (node) => `${node.free_gpus} of ${node.gpus}` },
          { title: "Tasks", kind: "note minor", cell: (node) => listed(node.tasks) },
          {
            title: "Message",
            kind: "prose minor",
            cell: (node) => (node.message ? <Words text={node.message} /> : null),
          },
        ]}
        commands={nodeCommands}
        empty="There is no such node."
      />
    </>
  );
}
