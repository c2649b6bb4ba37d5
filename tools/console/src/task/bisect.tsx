import type { JSX } from "preact";

import { problemOf, type Schema, stream, type Task, urlOf } from "../lib/api";
import { Cell, useCell } from "../lib/cell";
import { duration, listed, sentence } from "../lib/format";
import { go } from "../lib/router";
import { Badge, Facts, Failure, Words } from "../ui/basics";
import { ask, given } from "../ui/dialog";
import { Table } from "../ui/table";

// By task. The controller keeps no bisect that a person asked for, so the tab keeps what it was told.
type Runs = Record<number, Schema["BisectEvent"] | undefined>;
const runs = new Cell(JSON.parse(sessionStorage.getItem("bisects") ?? "{}") as Runs);

function note(task: number, event: Schema["BisectEvent"]): void {
  runs.set({ ...runs.value, [task]: event });
  const over = Object.entries(runs.value).filter(([, run]) => !run?.progress);
  sessionStorage.setItem("bisects", JSON.stringify(Object.fromEntries(over)));
}

async function run(task: number, request: object): Promise<void> {
  let rest = "";
  note(task, { progress: "starting" });
  await stream(urlOf("/bisections"), { method: "POST", body: JSON.stringify(request) }, (text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((each) => each.startsWith("data:")))
      note(task, JSON.parse(line.slice(5)) as Schema["BisectEvent"]);
  }).catch((error: unknown) => note(task, { error: problemOf(error).message }));
  if (runs.value[task]?.progress) note(task, { error: "It broke off without a result." });
}

export function bisect({ id }: Task): void {
  ask({
    title: `Bisect the nodes of task ${id}`,
    body: "A probe runs on groups of its nodes, in rounds, to find the faulty and the slow. Keep this tab open meanwhile.",
    fields: {
      probe: { label: "Probe", placeholder: "the built-in one", hint: "A command, run with one replica on each node." },
      gpus: { label: "GPUs on each node", placeholder: "0" },
      time_limit: { label: "Time limit of a probe", placeholder: "1m" },
    },
    confirm: "Bisect",
    act: (values) => {
      void run(id, { task: id, ...given(values) });
      go(`/tasks/${id}/recovery`);
      return Promise.resolve();
    },
  });
}

export function useBisect(task: Task): Schema["BisectEvent"] | undefined {
  return useCell(runs)[task.id];
}

export function BisectResult({ event: { progress, error, result } }: { event: Schema["BisectEvent"] }): JSX.Element {
  if (error) return <Failure>{error}</Failure>;
  if (!result) {
    return (
      <p class="padded" role="status">
        <Badge status="Running" /> {sentence(progress ?? "")}
      </p>
    );
  }
  return (
    <>
      <Facts
        of={{
          Verdict: (
            <>
              <Badge status={result.verdict} tone={result.verdict === "Healthy" ? "good" : "bad"} />{" "}
              <Words text={result.message} />
            </>
          ),
          Faulty: listed(result.faulty),
          Slow: listed(result.slow),
          Undecided: listed(result.undecided),
          Quarantined: listed(result.quarantined),
        }}
      />
      <Table
        label="Probes"
        rows={result.groups}
        columns={[
          { title: "Round", cell: (group) => group.round },
          { title: "Nodes", cell: (group) => listed(group.nodes) },
          { title: "Outcome", cell: (group) => <Badge status={group.outcome} /> },
          { title: "Took", kind: "number", cell: (group) => duration(group.time) },
          {
            title: "Message",
            kind: "prose",
            cell: (group) => [group.message, ...group.last_lines].filter(Boolean).join("\n") || null,
          },
        ]}
        empty="No probe ran."
      />
    </>
  );
}
