import { post, type Task } from "../lib/api";
import { priorities } from "../lib/choices";
import { words } from "../lib/format";
import { go } from "../lib/router";
import { ask, attempt, given, toast } from "../ui/dialog";
import type { Command } from "../ui/menu";
import { bisect } from "../task/bisect";
import { erase, label, stop } from "./batch";

export function may(task: Task, action: string): boolean {
  return task.actions?.includes(action) ?? false;
}

export function resubmit({ id }: Task, debug = false): void {
  ask({
    title: `Resubmit task ${id}`,
    fields: {
      mode: {
        label: "Mode",
        value: debug ? "debug" : "normal",
        options: [
          ["normal", "Normal: run it again as a new task"],
          ["debug", "Debug: hold the same resources, with a terminal"],
        ],
      },
      time_limit: { label: "Time limit", placeholder: "such as 2h", hint: "Leave it empty for the usual one." },
    },
    confirm: "Resubmit",
    act: async ({ mode, time_limit }) => {
      const next = await post("/tasks/{task}/resubmit", { task: id, debug: mode === "debug", time_limit });
      go(`/tasks/${next.id}${mode === "debug" ? "/terminal" : ""}`);
    },
  });
}

function update({ id, priority }: Task): void {
  ask({
    title: `Change task ${id}`,
    fields: {
      priority: { label: "Priority", value: priority, options: priorities },
      time_limit: { label: "Time limit", placeholder: "as it is" },
    },
    confirm: "Change",
    act: (values) => post("/tasks/{task}/update", { task: id }, given(values)),
  });
}

function share({ id, shared_with: before }: Task): void {
  ask({
    title: `Share task ${id}`,
    body: "These users can read its details, events, logs and metrics, and clone it. They cannot change or enter it.",
    fields: { share: { label: "Users", value: before.join(", "), placeholder: "ana, bo" } },
    confirm: "Share",
    act: async (values) => {
      const users = words(values.share);
      await post(
        "/tasks/{task}/revise",
        { task: id },
        { share: users, unshare: before.filter((user) => !users.includes(user)) },
      );
      toast(users.length > 0 ? `Shared with ${users.join(", ")}.` : "Shared with nobody.");
    },
  });
}

function setVisibility({ id, visibility, project }: Task): void {
  const options = [
    ["private", "Private: those whom it is shared with"],
    ["project", `Project: also the members of ${project ?? ""}`],
  ] as const;
  ask({
    title: `Who sees task ${id}`,
    fields: { visibility: { label: "Visibility", value: visibility, options } },
    confirm: "Change",
    act: (values) => post("/tasks/{task}/revise", { task: id }, values),
  });
}

function register({ id, name, configuration }: Task): void {
  ask({
    title: `Register the output of task ${id}`,
    body: "It becomes a version of a model, with this task as its lineage. No file is copied.",
    fields: {
      name: { label: "Model", value: name, required: true },
      version: { label: "Version", placeholder: "the next number" },
      path: {
        label: "Folder",
        placeholder: "the task's output",
        required: configuration?.output === null,
        hint: "As the task saw it. It must lie on a volume.",
      },
      description: { label: "Description" },
    },
    confirm: "Register",
    act: async (values) => {
      const model = await post("/tasks/{task}/model", { task: id }, given(values));
      toast(`Registered ${model.name}:${model.versions.at(-1)?.version ?? ""}.`);
    },
  });
}

export function steer({ id }: Task, how: "hold" | "release"): void {
  attempt(`Task ${id} was not changed`, post(`/tasks/{task}/${how}`, { task: id }));
}

/** Those that the controller says this user may use now. */
export function commandsFor(task: Task, afterDeletion?: () => void): Command[] {
  const all: (Command & { action: string })[] = [
    { action: "clone", label: "Clone", run: () => go(`/new?clone=${task.id}`) },
    { action: "resubmit", label: "Resubmit", run: () => resubmit(task) },
    { action: "hold", label: "Hold", run: () => steer(task, "hold") },
    { action: "release", label: "Release", run: () => steer(task, "release") },
    { action: "update", label: "Priority and time limit", run: () => update(task) },
    { action: "share", label: "Share", run: () => share(task) },
    { action: "label", label: "Labels", run: () => label([task]) },
    { action: "visibility", label: "Visibility", run: () => setVisibility(task) },
    { action: "bisect", label: "Bisect its nodes", run: () => bisect(task) },
    { action: "register", label: "Register model", run: () => register(task) },
    { action: "stop", label: "Stop", danger: true, run: () => stop([task]) },
    { action: "rm", label: "Delete", danger: true, run: () => erase([task], afterDeletion) },
  ];
  return all.filter(({ action }) => may(task, action));
}
