import type { ComponentChildren, FunctionComponent, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Problem } from "../lib/api";
import { ago, moment, unknown } from "../lib/format";
import type { Query } from "../lib/query";

export interface Parent {
  children?: ComponentChildren;
}

const tones: Record<string, string[]> = {
  good: ["Succeeded", "Ready", "Normal", "Healthy", "passed", "Done", "Cleared", "Valid"],
  busy: ["Running", "Preparing"],
  wary: ["Queued", "Pending", "PartiallyPending", "Stopping", "Warning", "Cordoned", "Draining", "Paused", "slow"],
  bad: ["Failed", "Error", "Lost", "Critical", "Quarantined", "Unreachable", "NoReadyNodes", "failed", "Firing"],
};

export function toneOf(status: string): string {
  return Object.keys(tones).find((tone) => tones[tone]?.includes(status)) ?? "plain";
}

export function Badge({ status, tone }: { status: string | null; tone?: string }): JSX.Element {
  return status ? <span class={`badge ${tone ?? toneOf(status)}`}>{status}</span> : <>{unknown}</>;
}

export function Chips({ of }: { of: Record<string, string | number> }): JSX.Element {
  const chips = Object.entries(of).map(([key, value]) => (
    <span class="chip" key={key}>
      {key}={value}
    </span>
  ));
  return <span class="chips">{chips.length > 0 ? chips : unknown}</span>;
}

export function Ago({ time }: { time: string | null | undefined }): JSX.Element {
  if (!time) return <>{unknown}</>;
  return (
    <time dateTime={time} title={moment(time)}>
      {ago(time)}
    </time>
  );
}

export function TaskLink({ id, children }: { id: number } & Parent): JSX.Element {
  return <a href={`/tasks/${id}`}>{children ?? `#${id}`}</a>;
}

export function Heading({
  title,
  children,
  aside,
}: { title: string; aside?: ComponentChildren } & Parent): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Troupe`;
  }, [title]);
  return (
    <div class="heading">
      <h1>{title}</h1>
      {aside}
      <div class="tools">{children}</div>
    </div>
  );
}

export function Card({ title, tools, children }: { title?: string; tools?: ComponentChildren } & Parent): JSX.Element {
  return (
    <section class="card">
      {title && (
        <div class="card-head">
          <h2>{title}</h2>
          <div class="tools">{tools}</div>
        </div>
      )}
      {children}
    </section>
  );
}

export interface Tab {
  label: string;
  href: string;
  current: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): JSX.Element {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.label} href={tab.href} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}

/** A part of a page. Its tab's path ends in its `slug`, and that of the first is empty. */
export interface Section<Props = object> {
  slug: string;
  label: string;
  View: FunctionComponent<Props>;
}

interface SectionsProps<Props> {
  base: string;
  slug: string | undefined;
  sections: Section<Props>[];
  props: Props;
}

export function Sections<Props extends object>({
  base,
  slug = "",
  sections,
  props,
}: SectionsProps<Props>): JSX.Element {
  const tabs = sections.map((each) => ({
    label: each.label,
    href: each.slug ? `${base}/${each.slug}` : base,
    current: each.slug === slug,
  }));
  const chosen = sections.find((each) => each.slug === slug);
  return (
    <>
      <Tabs label="Sections" tabs={tabs} />
      {chosen ? <chosen.View {...props} /> : <Empty>There is no such page for you.</Empty>}
    </>
  );
}

export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value === "" ? unknown : (value ?? unknown)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Headline figures: each is blank while it loads, and unknown if its query has failed. */
export function Stats<T>({ query, of }: { query: Query<T>; of: Record<string, (data: T) => string> }): JSX.Element {
  const pending = query.problem ? unknown : <span class="skeleton" />;
  return (
    <dl class="stats">
      {Object.entries(of).map(([name, read]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{query.data === undefined ? pending : read(query.data)}</dd>
        </div>
      ))}
    </dl>
  );
}

interface MeterProps {
  used: number | null | undefined;
  of: number | null | undefined;
  show: (value: number) => string;
  tone?: string;
}

export function Meter({ used, of, show, tone = "" }: MeterProps): JSX.Element {
  if (used == null) return <>{unknown}</>;
  if (!of) return <>{of === 0 ? `${show(used)} / 0` : `${show(used)} / no limit`}</>;
  return (
    <span class={`meter ${tone}`}>
      <span class="track">
        <span style={{ width: `${Math.min((100 * used) / of, 100)}%` }} />
      </span>
      {show(used)} / {show(of)}
    </span>
  );
}

/** Shows what a message has in backticks as code. */
export function Words({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function Empty({ children }: Parent): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function Loading(): JSX.Element {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span class="skeleton" />
      <span class="skeleton" />
      <span class="skeleton" />
    </div>
  );
}

export function Failure({ children }: { children: string }): JSX.Element {
  return (
    <p class="failure" role="alert">
      <Words text={children} />
    </p>
  );
}

function Unanswered({ problem }: { problem: Problem }): JSX.Element {
  return (
    <div class="unanswered">
      <span aria-hidden="true">{unknown}</span>
      <Failure>{problem.message}</Failure>
    </div>
  );
}

export function Loaded<T>({
  query,
  children,
}: {
  query: Query<T>;
  children: (data: T) => ComponentChildren;
}): JSX.Element {
  if (query.problem) return <Unanswered problem={query.problem} />;
  return query.data === undefined ? <Loading /> : <>{children(query.data)}</>;
}

/** A view whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<FunctionComponent<Props>>): FunctionComponent<Props> {
  return function Lazy(props: Props): JSX.Element {
    const [got, setGot] = useState<{ View?: FunctionComponent<Props> }>();
    useEffect(() => {
      load().then(
        (View) => setGot({ View }),
        () => setGot({}),
      );
    }, []);
    if (!got) return <Loading />;
    return got.View ? <got.View {...props} /> : <Failure>This part could not be fetched. Reload the page.</Failure>;
  };
}
