import type { JSX } from "preact";

import type { Parameters, Schema } from "../lib/api";
import { counted, resources, unknown } from "../lib/format";
import type { Query } from "../lib/query";
import { Card, Facts, Words } from "../ui/basics";
import { at, isMapping, type Mapping } from "./draft";
import { itemsOf, textOf } from "./fields";

function rolesOf(task: Mapping): Mapping[] {
  return isMapping(task.roles) ? Object.values(task.roles).filter(isMapping) : [task];
}

function sizeIn({ resources: size }: Mapping): Mapping {
  return isMapping(size) ? size : {};
}

/** What to ask `/capacity` about a task. Of several roles, the one with the most GPUs stands for all. */
export function sizeOf(task: Mapping, pool: string | undefined): Parameters {
  const sizes = rolesOf(task).map((role): Mapping => ({ ...sizeIn(task), ...sizeIn(role) }));
  const [size] = sizes.toSorted((a, b) => Number(at(b, ["gpus"]) ?? 0) - Number(at(a, ["gpus"]) ?? 0));
  const part = (key: string): string => textOf(at(size, [key]));
  const [spec] = itemsOf(task.spec);
  const settings = ["project", "type", "priority", "class", "time_limit"].map(
    (key) => [key, textOf(task[key])] as const,
  );
  return {
    pool: textOf(task.pool) || pool,
    ...Object.fromEntries(settings),
    ...(spec
      ? { spec }
      : {
          gpus: part("gpus") || 0,
          cpus: part("cpus") || 1,
          memory: part("memory"),
          gpu_model: itemsOf(at(size, ["gpu_model"])),
        }),
  };
}

function quotaLeft({ remaining }: Schema["Quota"]): string {
  if (remaining.gpus === 0) return "0 GPUs";
  return Object.values(remaining).every((amount) => amount === null) ? "no limit" : resources(remaining);
}

export function Room({
  task,
  query,
  pool,
}: {
  task: Mapping;
  query: Query<Schema["Capacity"][]>;
  pool?: Schema["Pool"];
}): JSX.Element {
  const [room] = query.data ?? [];
  const wanted = rolesOf(task).reduce((sum, role) => sum + (Number(role.replicas) || 1), 0);
  const project = pool?.project_quotas.find(({ name }) => name === task.project);
  const fits = room?.replicas != null && room.replicas >= wanted;
  const now = room?.replicas != null && (
    <>
      {counted(room.replicas, "replica")}{" "}
      <span class={`badge ${fits ? "good" : "wary"}`}>{fits ? "Room enough" : `It needs ${wanted}`}</span>
    </>
  );
  return (
    <Card title="Room">
      <Facts
        of={{
          "Could start now": now || unknown,
          "With preemption": room?.with_preemption == null ? null : counted(room.with_preemption, "replica"),
          "Your quota left": room && quotaLeft(room.user_quota),
          ...(project ? { "The project's": quotaLeft(project) } : {}),
          "The pool's": pool && quotaLeft(pool.pool_quota),
        }}
      />
      {room?.message && (
        <p class="padded error">
          <Words text={room.message} />
        </p>
      )}
    </Card>
  );
}
