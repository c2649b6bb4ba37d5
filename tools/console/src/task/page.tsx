import type { JSX } from "preact";

import type { Schema, Task } from "../lib/api";
import { counted, resources } from "../lib/format";
import { useQuery } from "../lib/query";
import { go } from "../lib/router";
import { commandsFor } from "../tasks/actions";
import { TaskStatus, titleOf } from "../tasks/task_table";
import { Ago, Card, Heading, lazy, Loaded, type Section, Sections, TaskLink } from "../ui/basics";
import { Menu } from "../ui/menu";
import { Events } from "./events";
import { Info } from "./info";
import { Logs } from "./logs";
import { Monitoring } from "./monitoring";
import { Recovery } from "./recovery";
import { Status } from "./status";
import { Storage } from "./storage";
import { useWhy, Why, type WhyQuery } from "./why";

const sections: Section<{ task: Task; why: WhyQuery }>[] = [
  { slug: "", label: "Status", View: Status },
  { slug: "info", label: "Info", View: Info },
  { slug: "events", label: "Events", View: Events },
  { slug: "logs", label: "Logs", View: Logs },
  { slug: "monitoring", label: "Monitoring", View: Monitoring },
  { slug: "storage", label: "Storage", View: Storage },
  { slug: "recovery", label: "Fault tolerance", View: Recovery },
  { slug: "terminal", label: "Terminal", View: lazy(async () => (await import("./terminal")).TerminalTab) },
];
// An array runs nothing itself.
const arraySections = sections.filter(({ slug }) => ["", "info", "events", "logs"].includes(slug));
const prominent = ["Clone", "Resubmit", "Release", "Stop"];

function Head({ task }: { task: Task }): JSX.Element {
  const commands = commandsFor(task, () => go("/"));
  return (
    <>
      <Heading title={titleOf(task)} aside={<TaskStatus task={task} />}>
        {commands
          .filter(({ label }) => prominent.includes(label))
          .map(({ label, run, danger }) => (
            <button type="button" key={label} class={danger ? "danger" : ""} onClick={run}>
              {label}
            </button>
          ))}
        <Menu kind="dropdown" face="More" commands={commands.filter(({ label }) => !prominent.includes(label))} />
      </Heading>
      <p class="byline">
        Task {task.id} of {task.owner} · {task.type} · {counted(task.replica_count, "replica")} with{" "}
        {resources(task.resources)} · pool {task.actual_pool ?? task.pool} · created <Ago time={task.created_at} />
        {task.array && !task.members && (
          <>
            {" "}
            · member of array <TaskLink id={task.array.id} />
          </>
        )}
      </p>
    </>
  );
}

function Body({ task, slug, me }: { task: Task; slug?: string; me: Schema["Visitor"] }): JSX.Element {
  const why = useWhy(task);
  return (
    <>
      <Head task={task} />
      <Why task={task} me={me} query={why} brief={slug === "logs" || slug === "terminal"} />
      <Sections
        base={`/tasks/${task.id}`}
        slug={slug}
        sections={task.members ? arraySections : sections}
        props={{ task, why }}
      />
    </>
  );
}

export function TaskPage({ id, slug, me }: { id: string; slug?: string; me: Schema["Visitor"] }): JSX.Element {
  const query = useQuery("/tasks/{task}", { task: id }, 1);
  const task = query.data;
  if (!task) {
    return (
      <>
        <Heading title={`Task ${id}`} />
        <Card>
          <Loaded query={query}>{() => null}</Loaded>
        </Card>
      </>
    );
  }
  return <Body task={task} slug={slug} me={me} />;
}
