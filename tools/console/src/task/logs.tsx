import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { type Parameters, Problem, stream, type Task, urlOf } from "../lib/api";
import { counted, number } from "../lib/format";
import { type Filters, useFilters } from "../lib/router";
import { Card, Empty, Loaded } from "../ui/basics";
import { Check } from "../ui/controls";
import { Choice, FilterBar, Search, Toggle } from "../ui/filters";
import { LogBuffer, mostLines } from "./log_buffer";
import { LogView } from "./log_view";
import { ReplicaChoice } from "./replica_choice";

const firstLines = 5000;

interface Reading {
  buffer?: LogBuffer;
  problem?: Problem;
  ended?: boolean;
}

function useLog(url: string | null, prefixed: boolean): Reading {
  const [reading, setReading] = useState<Reading>({});
  useEffect(() => {
    if (url === null) return;
    const aborter = new AbortController();
    const show = (next: Reading): void => {
      if (!aborter.signal.aborted) setReading(next);
    };
    let timer = 0;
    const read = async (): Promise<void> => {
      let frame = 0;
      let ended = false;
      const buffer = new LogBuffer(prefixed, () => {
        frame ||= requestAnimationFrame(() => {
          frame = 0;
          show({ buffer, ended });
        });
      });
      try {
        await stream(url, { signal: aborter.signal }, (text) => buffer.append(text));
        ended = true;
        show({ buffer, ended });
      } catch (error) {
        if (error instanceof Problem && error.status !== 0 && error.status < 429) show({ problem: error });
        else if (!aborter.signal.aborted) timer = window.setTimeout(() => void read(), 2000);
      }
    };
    setReading({});
    // Someone may be typing a search.
    timer = window.setTimeout(() => void read(), 150);
    return () => {
      aborter.abort();
      clearTimeout(timer);
    };
  }, [url, prefixed]);
  return reading;
}

/** A hidden tab gives its connection back: a browser has six for all of its tabs. */
function useInSight(): boolean {
  const [inSight, setInSight] = useState(true);
  useEffect(() => {
    let timer = 0;
    const look = (): void => {
      clearTimeout(timer);
      timer = window.setTimeout(() => setInSight(!document.hidden), document.hidden ? 5000 : 0);
    };
    look();
    document.addEventListener("visibilitychange", look);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", look);
    };
  }, []);
  return inSight;
}

function parametersOf(task: Task, filters: Filters): Parameters {
  const search = filters.get("search");
  const attempt = filters.get("attempt");
  return {
    task: task.id,
    replica: filters.get("replica"),
    system: filters.get("source") === "system",
    ...(attempt === "all" ? { all_attempts: true } : { attempt }),
    ...(search
      ? { [filters.get("regex") ? "pattern" : "grep"]: search, ignore_case: true, around: filters.get("around") }
      : {}),
  };
}

function Reader({ task }: { task: Task }): JSX.Element {
  const filters = useFilters();
  const [following, setFollowing] = useState(true);
  // A reader who has scrolled away keeps their place.
  const wanted = useInSight() || !following || task.finished_at;
  const parameters = parametersOf(task, filters);
  const writers = parameters.replica || parameters.system ? 1 : task.replica_count;
  const whole = Boolean(filters.get("whole") || parameters.all_attempts || parameters.around);
  const tail = Math.ceil((whole ? mostLines : firstLines) / writers);
  const url = urlOf("/tasks/{task}/logs", {
    ...parameters,
    follow: true,
    mark_breaks: true,
    tail: parameters.all_attempts || parameters.around ? null : tail,
  });
  const { buffer, problem, ended } = useLog(
    wanted ? url : null,
    !parameters.system && (writers > 1 || Boolean(parameters.all_attempts)),
  );
  const search = filters.get("search");

  if (problem || (!buffer?.length && !ended && task.finished_at))
    return <Loaded query={{ problem }}>{() => null}</Loaded>;
  if (!buffer?.length)
    return <Empty>{`${search ? "No line matches" : "Nothing was written"}${ended ? "" : " so far"}.`}</Empty>;
  return (
    <>
      <LogView
        key={url}
        buffer={buffer}
        wanted={filters.get("regex") ? "" : search}
        following={following}
        onFollow={setFollowing}
      />
      <div class="filters foot">
        <span class="muted">
          {counted(buffer.length, "line")}
          {buffer.dropped > 0 && `; search or download to reach the ${number(buffer.dropped)} before them`}
          {whole &&
            buffer.length >= mostLines &&
            buffer.dropped === 0 &&
            "; search or download to reach any before them"}
        </span>
        {!whole && buffer.received >= tail && <a href={filters.link({ whole: true })}>Load earlier lines</a>}
        <span class="gap" />
        <Check checked={following} onChange={setFollowing}>
          Follow
        </Check>
      </div>
    </>
  );
}

export function Logs({ task }: { task: Task }): JSX.Element {
  const filters = useFilters();
  const attempts = (task.attempts ?? []).map((attempt) => String(attempt.number));
  return (
    <Card>
      <FilterBar>
        <Search name="search" label="Search" />
        <Toggle name="regex" label="Pattern" />
        {filters.get("search") && <Choice name="around" label="Context" none="None" options={["2", "5", "20"]} />}
        <Choice name="attempt" label="Attempt" none="Latest" options={[...attempts, ["all", "All"]]} />
        <ReplicaChoice task={task} />
        <Choice name="source" label="Source" none="User" options={[["system", "System"]]} />
        <span class="gap" />
        <a
          class="button"
          download={`task-${task.id}.log`}
          href={urlOf("/tasks/{task}/logs", parametersOf(task, filters))}
        >
          Download
        </a>
      </FilterBar>
      <Reader task={task} />
    </Card>
  );
}
