import type { Problem } from "../lib/api";

// A refusal by the cluster's rules names no key, but its words show which one it is about.
const subjects: [RegExp, string][] = [
  [/^label /, "labels"],
  [/has no secret/, "secrets"],
  [/\b(mount|volume|dataset)\b|no model/, "mounts"],
  [/\bspec\b/, "spec"],
  [/not a member of project/, "project"],
  [/fallback/, "fallback_pools"],
  [/\bpriority\b/, "priority"],
  [/time[ _-]limit/, "time_limit"],
  [/\bquota\b/, "resources.gpus"],
  [/\bclass\b/, "class"],
  [/\bcommand\b/, "command"],
  [/\breplicas\b/, "replicas"],
  [/\btype\b/, "type"],
  [/\bpool\b/, "pool"],
];

/** Which of `keys` a refusal belongs beside, and in what words. */
export function placeOf(problem: Problem | undefined, keys: string[]): { key: string; words: string } | undefined {
  if (!problem || problem.status === 0 || problem.status >= 429) return undefined;
  const { field, cause, message } = problem;
  const exact = keys.find((key) => key === field || key === `resources.${field}`);
  if (exact) return { key: exact, words: cause };
  const key = field
    ? keys.find((each) => each === field.split(/[.[]/)[0])
    : subjects.find(([pattern]) => pattern.test(message))?.[1];
  return key === undefined ? undefined : { key, words: message };
}
