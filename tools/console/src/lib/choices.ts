import type { Schema, Task } from "./api";

/** The compiler sees that none of the API's is missing. */
function every<T extends string>(all: Record<T, 1>): T[] {
  return Object.keys(all) as T[];
}

export const statuses = every<Task["status"]>({
  Pending: 1,
  Queued: 1,
  PartiallyPending: 1,
  Running: 1,
  Stopping: 1,
  Succeeded: 1,
  Failed: 1,
  Error: 1,
  Stopped: 1,
});
export const types = every<Task["type"]>({
  command: 1,
  pytorch: 1,
  tensorflow: 1,
  jax: 1,
  mpi: 1,
  ray: 1,
  service: 1,
  slurm: 1,
});
export const classes = every<Task["class"]>({ guaranteed: 1, standard: 1, spot: 1, idle: 1 });
export const outcomes = every<Schema["Dependency"]["on"]>({ success: 1, failure: 1, any: 1, start: 1, each: 1 });
export const priorities = every<Task["priority"]>({ low: 1, medium: 1, high: 1 });
