import type { JSX } from "preact";

import type { Task } from "../lib/api";
import { Choice } from "../ui/filters";

export function ReplicaChoice({ task, none = "All" }: { task: Task; none?: string }): JSX.Element {
  const roles = Object.entries(task.roles).flatMap(([name, role]) => new Array<string>(role.replicas).fill(name));
  const options = roles.map(
    (role, index) => [String(index), `${index} (${task.replicas?.[index]?.role ?? role})`] as const,
  );
  return <Choice name="replica" label="Replica" none={none} options={options} />;
}
