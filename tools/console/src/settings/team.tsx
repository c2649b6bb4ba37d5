import type { JSX } from "preact";

import { post, type Schema } from "../lib/api";
import { listed, words } from "../lib/format";
import { useQuery } from "../lib/query";
import { ask, given } from "../ui/dialog";
import { Collection, deletion } from "./collection";

function editProject(project?: Schema["ProjectView"]): void {
  ask({
    title: project ? `Edit ${project.name}` : "Add a project",
    fields: {
      name: { label: "Name", required: true, when: () => !project },
      members: { label: "Members", kind: "area", value: project?.members.join(", "), placeholder: "ana, bo" },
      admins: {
        label: "Administrators",
        value: project?.admins.join(", "),
        hint: "They manage its members, and see and stop its tasks.",
      },
    },
    confirm: project ? "Save" : "Add",
    act: (values) => {
      const [members, admins] = [words(values.members), words(values.admins)];
      if (!project) return post("/projects", {}, { name: values.name, members, admins });
      const remove = [...project.members, ...project.admins].filter(
        (user) => !members.includes(user) && !admins.includes(user),
      );
      return post(
        "/projects/{name}",
        { name: project.name },
        { add: members.filter((user) => !admins.includes(user)), add_admins: admins, remove },
      );
    },
  });
}

export function Projects({ me }: { me: Schema["Visitor"] }): JSX.Element {
  return (
    <Collection
      title="Projects"
      about="Groups of users, for quotas, volumes and visibility."
      query={useQuery("/projects")}
      nameOf={(project) => project.name}
      columns={[
        { title: "Name", cell: (project) => <b>{project.name}</b> },
        { title: "Administrators", kind: "note", cell: (project) => listed(project.admins) },
        { title: "Members", kind: "prose", cell: (project) => listed(project.members) },
        { title: "From", kind: "minor", cell: (project) => (project.from_file ? "the cluster file" : "a command") },
      ]}
      commands={(project) => [
        !project.from_file &&
          (me.administrator || me.leads.includes(project.name)) && { label: "Edit", run: () => editProject(project) },
        !project.from_file &&
          me.administrator &&
          deletion("/projects/{name}", project.name, "None of its tasks is deleted."),
      ]}
      add={me.administrator && { label: "Add project", run: () => editProject() }}
      empty="There is no project."
    />
  );
}

function editRule(rule?: Schema["LabelRuleView"]): void {
  ask({
    title: rule ? `Edit ${rule.key}` : "Add a label rule",
    fields: {
      key: {
        label: "Key",
        required: true,
        hint: "With any rule, only their keys are allowed; * stands for all others.",
        when: () => !rule,
      },
      values: {
        label: "Values",
        kind: "area",
        value: rule?.values.join("\n"),
        placeholder: "any, or one on each line",
      },
      pattern: { label: "Or a pattern", value: rule?.pattern ?? "", hint: "RE2, for the whole value." },
      required: {
        label: "Required",
        value: String(rule?.required ?? false),
        options: [
          ["false", "No"],
          ["true", "Yes: every new task must have it"],
        ],
      },
    },
    confirm: rule ? "Save" : "Add",
    act: ({ key, values, ...rest }) =>
      post(
        "/label-rules",
        {},
        given({
          ...rest,
          key: rule?.key ?? key,
          values: values
            .split("\n")
            .map((value) => value.trim())
            .filter(Boolean),
        }),
      ),
  });
}

export function LabelRules(): JSX.Element {
  return (
    <Collection
      title="Label rules"
      about="Which labels tasks may and must have."
      query={useQuery("/label-rules")}
      nameOf={(rule) => rule.key}
      columns={[
        { title: "Key", cell: (rule) => <b>{rule.key}</b> },
        {
          title: "Values",
          kind: "prose",
          cell: ({ pattern, values }) => (pattern ? <code>{pattern}</code> : values.join(", ") || "any"),
        },
        { title: "Presence", cell: (rule) => (rule.required ? "required" : "optional") },
        { title: "From", kind: "minor", cell: (rule) => (rule.from_file ? "the cluster file" : "a command") },
      ]}
      commands={(rule) =>
        rule.from_file
          ? []
          : [
              { label: "Edit", run: () => editRule(rule) },
              deletion("/label-rules/{name}", rule.key, "Labels that tasks have stay."),
            ]
      }
      add={{ label: "Add rule", run: () => editRule() }}
      empty="There is no rule, so any label is allowed."
    />
  );
}
