import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { classes, outcomes, priorities, types } from "../lib/choices";
import { resources } from "../lib/format";
import { useQuery } from "../lib/query";
import { Card } from "../ui/basics";
import { Check, type Option, Remark } from "../ui/controls";
import { isMapping, type Mapping } from "./draft";
import { ListField, namePart, Rows, type Sheet, TextField, textOf, valuePart } from "./fields";
import { Mounts } from "./mounts";

/** The keys beside which an error can stand. */
export const formKeys = [
  ...["name", "type", "project", "image", "workdir", "command", "pool", "spec", "replicas", "roles", "mounts", "env"],
  ...["resources.gpus", "resources.cpus", "resources.memory", "resources.gpu_model", "resources.storage", "secrets"],
  ...["priority", "class", "fallback_pools", "time_limit", "labels", "visibility", "output", "fault_tolerance"],
  ...["array", "after", "nodes"],
];

function orDefault(usual: string, options: readonly string[]): Option[] {
  return [["", `Default (${usual})`], ...options];
}

export function poolOf(task: Mapping, pools: Schema["Pool"][]): Schema["Pool"] | undefined {
  const name = textOf(task.pool);
  return pools.find((pool) => pool.name === (name || "default")) ?? (name ? undefined : pools[0]);
}

function Size({ sheet, pools }: { sheet: Sheet; pools: Schema["Pool"][] }): JSX.Element {
  const specs = poolOf(sheet.task, pools)?.specs ?? [];
  const offered = specs.map((spec) => `${spec.name} (${resources(spec)})`).join(", ");
  const roleParts = [
    namePart("Name", { grow: 2 }),
    valuePart("Replicas", ["replicas"]),
    valuePart("GPUs", ["resources", "gpus"]),
    valuePart("CPUs", ["resources", "cpus"]),
    valuePart("Memory", ["resources", "memory"]),
    valuePart("Command", ["command"], { grow: 3, kind: "area" }),
  ];
  const usual = poolOf({}, pools)?.name ?? "default";
  return (
    <Card title="Resources">
      <div class="form">
        <TextField
          sheet={sheet}
          name="pool"
          label="Pool"
          options={orDefault(
            usual,
            pools.map(({ name }) => name),
          )}
        />
        <TextField sheet={sheet} name="replicas" label="Replicas" placeholder="1" />
        <ListField
          sheet={sheet}
          name="spec"
          label="Specs"
          suggestions={specs.map(({ name }) => name)}
          placeholder={offered ? "in order of preference" : "the pool offers none"}
          hint={offered}
        />
        <TextField sheet={sheet} name="resources.gpus" label="GPUs each" placeholder="0" />
        <TextField sheet={sheet} name="resources.cpus" label="CPUs each" placeholder="1" />
        <TextField sheet={sheet} name="resources.memory" label="Memory each" placeholder="such as 64Gi" />
        <ListField sheet={sheet} name="resources.gpu_model" label="GPU models" placeholder="any" />
        <TextField sheet={sheet} name="resources.storage" label="Ephemeral storage" placeholder="no quota" />
        <Rows
          sheet={sheet}
          name="roles"
          title="Roles, in place of replicas"
          noun="role"
          parts={roleParts}
          blank={{ replicas: "1" }}
        />
      </div>
    </Card>
  );
}

function Recovery({ sheet }: { sheet: Sheet }): JSX.Element {
  const setting = sheet.task.fault_tolerance;
  const on = isMapping(setting) || /^(true|yes|on)$/i.test(textOf(setting));
  const [restarts, resubmits] = ["3", "2"];
  // Emptying the last of its keys does not turn it off.
  const within: Sheet = {
    ...sheet,
    errorAt: () => undefined,
    set: ([, key = ""], value) => {
      const last = !value && isMapping(setting) && Object.keys(setting).every((each) => each === key);
      if (last) sheet.set(["fault_tolerance"], "true");
      else sheet.set(["fault_tolerance", key], value);
    },
  };
  return (
    <Card title="Fault tolerance">
      <div class="form">
        <div class="area">
          <Check checked={on} onChange={(checked) => sheet.set(["fault_tolerance"], checked ? "true" : undefined)}>
            Bring it back after a failure, a hang or preemption
          </Check>
          <Remark error={sheet.errorAt(["fault_tolerance"])} />
        </div>
        {on && (
          <TextField sheet={within} name="fault_tolerance.restarts" label="Restarts in place" placeholder={restarts} />
        )}
        {on && <TextField sheet={within} name="fault_tolerance.resubmits" label="Resubmits" placeholder={resubmits} />}
        {on && <TextField sheet={within} name="fault_tolerance.hang_timeout" label="Hang timeout" placeholder="30m" />}
        <TextField sheet={sheet} name="output" label="Checkpoint folder" placeholder="none" />
      </div>
    </Card>
  );
}

function Succession({ sheet }: { sheet: Sheet }): JSX.Element {
  const parts = [
    valuePart("Task", ["task"], { grow: 2 }),
    valuePart("Outcome", ["on"], { options: orDefault("success", outcomes) }),
  ];
  return (
    <Card title="Array and dependencies">
      <div class="form">
        <TextField
          sheet={sheet}
          name="array"
          label="Array"
          placeholder="none"
          hint="0-99%8 is 100 members, 8 at a time."
        />
        <Rows sheet={sheet} name="after" title="It waits for" noun="dependency" parts={parts} blank={{}} list />
      </div>
    </Card>
  );
}

interface FormProps {
  sheet: Sheet;
  me: Schema["Visitor"];
  pools: Schema["Pool"][];
  obstacles: Schema["MountObstacle"][];
}

export function Form({ sheet, me, pools, obstacles }: FormProps): JSX.Element {
  const secrets = useQuery("/secrets", {}, 0).data?.map(({ name }) => name);
  const rules = useQuery("/label-rules", {}, 0).data ?? [];
  const required = rules.filter((rule) => rule.required).map((rule) => rule.key);
  const keys = rules.map((rule) => rule.key).filter((key) => key !== "*");
  return (
    <>
      <Card title="What it runs">
        <div class="form">
          <TextField sheet={sheet} name="name" label="Name" placeholder="after its script" />
          <TextField sheet={sheet} name="type" label="Type" options={orDefault("command", types)} />
          <TextField sheet={sheet} name="project" label="Project" suggestions={me.projects} placeholder="none" />
          <TextField sheet={sheet} name="command" label="Command" kind="area" placeholder="torchrun train.py" />
          <TextField sheet={sheet} name="image" label="Image" placeholder="none: on the node itself" />
          <TextField sheet={sheet} name="workdir" label="Working folder" placeholder="your home, or the image's" />
        </div>
      </Card>
      <Size sheet={sheet} pools={pools} />
      <Card title="Storage and environment">
        <div class="form">
          <Mounts sheet={sheet} obstacles={obstacles} />
          <Rows
            sheet={sheet}
            name="env"
            title="Environment"
            noun="variable"
            parts={[namePart("Name"), valuePart("Value", [], { grow: 2, kind: "area" })]}
            blank=""
          />
          <ListField sheet={sheet} name="secrets" label="Secrets" suggestions={secrets} placeholder="none" />
        </div>
      </Card>
      <Card title="Scheduling">
        <div class="form">
          <TextField sheet={sheet} name="priority" label="Priority" options={orDefault("medium", priorities)} />
          <TextField sheet={sheet} name="class" label="Class" options={orDefault("standard", classes)} />
          <TextField sheet={sheet} name="time_limit" label="Time limit" placeholder="the pool's" />
          <ListField
            sheet={sheet}
            name="fallback_pools"
            label="Fallback pools"
            suggestions={pools.map(({ name }) => name)}
            placeholder="none"
            hint="Where it may run as idle work."
          />
          <ListField sheet={sheet} name="nodes" label="Only these nodes" placeholder="any" />
        </div>
      </Card>
      <Succession sheet={sheet} />
      <Recovery sheet={sheet} />
      <Card title="Labels and visibility">
        <div class="form">
          <Rows
            sheet={sheet}
            name="labels"
            title="Labels"
            noun="label"
            parts={[namePart("Key", { suggestions: keys }), valuePart("Value", [], { grow: 2 })]}
            blank=""
          >
            {required.length > 0 && <Remark hint={`Required here: ${required.join(", ")}.`} />}
          </Rows>
          <TextField
            sheet={sheet}
            name="visibility"
            label="Visibility"
            options={orDefault("private", ["private", "project"])}
          />
        </div>
      </Card>
    </>
  );
}
