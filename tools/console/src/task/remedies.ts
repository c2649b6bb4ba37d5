import { get, newKey, post, queryOf, remove, type Schema, type Task } from "../lib/api";
import { commandLine } from "../lib/format";
import { go } from "../lib/router";
import { may, resubmit, steer } from "../tasks/actions";
import { stop } from "../tasks/batch";
import { ask, attempt } from "../ui/dialog";
import type { Command } from "../ui/menu";

type Request = Schema["TaskRequest"];
type Role = Schema["RoleRequest"];

/** The keys of a task that an option of `submit` changes. */
function changesOf(request: Request, [option = "", value = ""]: string[]): object {
  const key = option.slice(2).replace("-", "_");
  const eachRole = (change: (role: Role) => object): object => {
    const roles = Object.entries(request.roles ?? {});
    if (roles.length === 0) return change(request);
    return { roles: Object.fromEntries(roles.map(([name, role]) => [name, { ...role, ...change(role) }])) };
  };
  if (key === "nodelist") return { nodes: value ? value.split(",") : null };
  if (key === "replicas") return eachRole(() => ({ replicas: value }));
  if (key === "spec")
    return { spec: value, ...eachRole((role) => ({ resources: { storage: role.resources?.storage } })) };
  if (["gpus", "cpus", "memory", "gpu_model"].includes(key)) {
    return eachRole((role) => ({
      resources: { ...role.resources, [key]: key === "gpu_model" ? value.split(",") : value },
    }));
  }
  return { [key]: value || null };
}

function replace({ id }: Task, options: string[]): void {
  const key = newKey();
  ask({
    title: `Replace task ${id}?`,
    body: `A clone with ${commandLine(options)} is submitted, and this task is stopped.`,
    confirm: "Replace",
    act: async () => {
      const { status, shared_with: share } = await get("/tasks/{task}", { task: id });
      if (status !== "Queued") throw new Error(`It is ${status} now, so it was left alone.`);
      const { request } = await get("/tasks/{task}/clone", { task: id });
      const clone = await post("/tasks/{task}/clone", { task: id }, changesOf(request as Request, options), key);
      if (share.length > 0) await post("/tasks/{task}/revise", { task: clone.id }, { share });
      await post("/tasks/{task}/stop", { task: id });
      go(`/tasks/${clone.id}`);
    },
  });
}

function confirmEach(command: string[], names: string[], change: (name: string) => Promise<unknown>): Command {
  const act = (): Promise<unknown> => Promise.all(names.map(change));
  return {
    label: "Apply",
    run: () => ask({ title: "Apply this remedy?", body: `troupe ${commandLine(command)}`, confirm: "Apply", act }),
  };
}

/** What does a remedy here, if this user may. */
export function remedyCommand(remedy: Schema["Remedy"], task: Task, me: Schema["Visitor"]): Command | undefined {
  const { options, command } = remedy;
  const [verb, ...rest] = command;
  const own = task.owner === me.user;
  const after = (option: string): string | undefined =>
    rest.includes(option) ? rest[rest.indexOf(option) + 1] : undefined;
  if (options.length > 0)
    return own && may(task, "clone") ? { label: "Apply", run: () => replace(task, options) } : undefined;
  if (verb === "logs")
    return {
      label: "Read the log",
      run: () => go(`/tasks/${task.id}/logs${queryOf({ replica: after("--replica") })}`),
    };
  if (verb === "why") return { label: "Open it", run: () => go(`/tasks/${rest.join()}`) };
  if (verb === "ls") return { label: "List", run: () => go(`/${queryOf({ array: rest.join() })}`) };
  if (verb === "show") return { label: "Show", run: () => go(`/tasks/${task.id}/info`) };
  if (verb === "admin" && me.administrator) {
    return confirmEach(command, rest.slice(1), (name) => post("/nodes/{name}/cordon", { name }, { closed: false }));
  }
  if (verb === "policy" && (me.administrator || (own && remedy.message.startsWith("Delete your")))) {
    return confirmEach(command, rest.slice(1), (name) => remove("/policies/{name}", { name }));
  }
  if (!verb || !may(task, verb)) return undefined;
  if (verb === "release") return { label: "Release", run: () => steer(task, "release") };
  if (verb === "resubmit") {
    const debug = rest.includes("--debug");
    return { label: debug ? "Debug" : "Resubmit", run: () => resubmit(task, debug) };
  }
  if (verb === "update") {
    const update = { priority: after("--priority"), time_limit: after("--time-limit") };
    return {
      label: "Apply",
      run: () => attempt("The task was not changed", post("/tasks/{task}/update", { task: task.id }, update)),
    };
  }
  if (verb !== "stop") return undefined;
  const targets = (): Promise<Task[]> =>
    Promise.all(rest.filter((word) => word !== "--force").map((id) => get("/tasks/{task}", { task: id })));
  return {
    label: "Stop",
    run: () =>
      attempt(
        "Nothing was stopped",
        targets().then((tasks) => stop(tasks, undefined, rest.includes("--force"))),
      ),
  };
}
