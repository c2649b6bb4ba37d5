import type { JSX } from "preact";

import type { Schema, Task } from "../lib/api";
import { commandLine, duration, listed, resources, size, unpaired } from "../lib/format";
import { Card, Chips, Facts } from "../ui/basics";
import { Table } from "../ui/table";

interface Props {
  task: Task;
  configuration: Schema["Configuration"];
}

function byRole<T>(all: Record<string, T>, text: (own: T) => string): string {
  return Object.entries(all)
    .map(([role, own]) => `${role}: ${text(own)}`)
    .join("; ");
}

function variablesOf({ env, role_env }: Schema["Configuration"]): [string, string][] {
  const own = Object.entries(role_env).flatMap(([role, each]) =>
    Object.entries(each).map(([name, value]): [string, string] => [`${name} (${role})`, value]),
  );
  return [...Object.entries(env), ...own];
}

function sourceOf({ scratch, kind, name, version }: Schema["Mount"]): string {
  return `${scratch ? "scratch" : kind} ${name}${version ? `:${version}` : ""}`;
}

function Resources({ task, configuration }: Props): JSX.Element {
  const roles = Object.entries(task.roles).map(([name, role]) => {
    const models = configuration.gpu_models[name];
    return (
      <div key={name}>
        {name}: {role.replicas} × {resources(role.resources)} {models && `(${listed(models)})`}
      </div>
    );
  });
  const placed = (task.replicas ?? []).filter((replica) => replica.node);
  return (
    <Facts
      of={{
        "Requested pool": task.pool,
        "Fallback pools": listed(configuration.fallback_pools),
        "Actual pool": task.actual_pool,
        "Requested specs": listed(configuration.specs),
        "Actual spec": task.actual_pool && task.spec,
        Resources: roles,
        "Actual nodes": listed([...new Set(placed.map((replica) => replica.node ?? ""))]),
        "Actual GPUs": placed.length > 0 ? placed.reduce((sum, replica) => sum + replica.gpus.length, 0) : null,
        "Priority and class": `${task.priority}, ${task.class}`,
      }}
    />
  );
}

function Advanced({ task, configuration }: Props): JSX.Element {
  const check = configuration.health_check;
  return (
    <Facts
      of={{
        "Time limit": task.time_limit === null ? "none" : duration(task.time_limit),
        "Grace time": duration(configuration.grace),
        "Restarts, resubmits": `${configuration.restarts}, ${configuration.resubmits}`,
        "Hang timeout": duration(configuration.hang_timeout),
        "Not retried": listed([...configuration.fail_fast_exit_codes, ...configuration.fail_fast_patterns]),
        "Storage quota": size(task.resources.storage),
        "Network group": configuration.network_group,
        "Chosen nodes": listed(configuration.nodes),
        "Each replica has": configuration.spread
          ? configuration.exclusive
            ? "a whole node"
            : "a node of its own"
          : null,
        "Excluded nodes": listed(configuration.exclude),
        Ports: unpaired(configuration.ports),
        "Health check":
          check && (check.command ? commandLine(check.command) : `port ${check.port ?? ""} ${check.path ?? ""}`),
        "Progress pattern": configuration.progress_pattern,
        "Debug hold": duration(configuration.debug_hold),
      }}
    />
  );
}

export function Info({ task }: { task: Task }): JSX.Element | null {
  const { configuration } = task;
  if (!configuration) return null;
  const commands = Object.entries(configuration.commands);
  return (
    <div class="columns">
      <Card title="Ownership">
        <Facts
          of={{
            Id: task.id,
            Owner: task.owner,
            Project: task.project,
            Visibility: task.visibility,
            "Shared with": listed(task.shared_with),
            Labels: <Chips of={task.labels} />,
          }}
        />
      </Card>
      <Card title="Resources and pool">
        <Resources task={task} configuration={configuration} />
      </Card>
      <Card title="Command">
        {commands.map(([role, command]) => (
          <pre key={role}>
            {commands.length > 1 && `# ${role}\n`}
            {commandLine(command)}
          </pre>
        ))}
        <Facts
          of={{
            "Working folder": configuration.workdir,
            Output: configuration.output,
            Arguments: byRole(configuration.args, commandLine),
            "Init steps": byRole(configuration.init, listed),
            Image: configuration.image,
            "Images of roles": byRole(configuration.role_images, String),
            "Image digest": configuration.image_digest,
            Upload: configuration.upload,
            Files: listed(configuration.files),
            Secrets: listed(configuration.secrets),
          }}
        />
      </Card>
      <Card title="Advanced settings">
        <Advanced task={task} configuration={configuration} />
      </Card>
      <Card title="Environment">
        <Table
          label="Environment"
          rows={variablesOf(configuration)}
          columns={[
            { title: "Variable", cell: ([name]) => name },
            { title: "Value", kind: "prose", cell: ([, value]) => value },
          ]}
          empty="It sets no variable of its own."
        />
      </Card>
      <Card title="Mounts">
        <Table
          label="Mounts"
          rows={configuration.mounts}
          columns={[
            { title: "Source", cell: sourceOf },
            { title: "Subpath", cell: (mount) => mount.subpath },
            { title: "Path", cell: (mount) => mount.path },
            { title: "Access", cell: (mount) => mount.access },
            { title: "For", cell: (mount) => mount.only.join(", ") || "all" },
          ]}
          empty="It mounts nothing."
        />
      </Card>
    </div>
  );
}
