import type { JSX } from "preact";

import { localTime } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import type { Parent } from "./basics";
import { Check, InlineField, Input, type Option, useListDraft } from "./controls";
import { Popover } from "./menu";

// Controls of which each keeps one parameter of the URL.

interface Named {
  name: string;
  label: string;
}

export function FilterBar({ children }: Parent): JSX.Element {
  return <div class="filters">{children}</div>;
}

export function Search({ name, label }: Named): JSX.Element {
  const filters = useFilters();
  const onChange = (value: string): void => filters.set({ [name]: value });
  return <Input kind="search" label={label} placeholder={label} value={filters.get(name)} onChange={onChange} />;
}

export function ListSearch({ name, label }: Named): JSX.Element {
  const filters = useFilters();
  const draft = useListDraft(filters.all(name), (items) => filters.set({ [name]: items }));
  return <Input kind="search" label={label} placeholder={label} {...draft} />;
}

interface ChoiceProps extends Named {
  options: readonly Option[];
  /** What no choice is called. */
  none?: string;
  /** The parameters that another choice makes meaningless. */
  clears?: string[];
}

export function Choice({ name, label, options, none = "Any", clears = [] }: ChoiceProps): JSX.Element {
  const filters = useFilters();
  const onChange = (value: string): void =>
    filters.set({ ...Object.fromEntries(clears.map((other) => [other, null])), [name]: value });
  return <InlineField label={label} options={[["", none], ...options]} value={filters.get(name)} onChange={onChange} />;
}

export function Choices(props: Named & { options: readonly string[]; usual?: string[] }): JSX.Element {
  const { name, label, options, usual = [] } = props;
  const filters = useFilters();
  const given = filters.all(name);
  const chosen = given.length > 0 ? given : usual;
  const toggle = (option: string, on: boolean): void =>
    filters.set({ [name]: options.filter((each) => (each === option ? on : chosen.includes(each))) });
  const summary = given.length === 1 ? given[0] : given.length;
  return (
    <Popover kind="dropdown" face={given.length > 0 ? `${label}: ${summary ?? ""}` : label}>
      {options.map((option) => (
        <Check key={option} checked={chosen.includes(option)} onChange={(on) => toggle(option, on)}>
          {option}
        </Check>
      ))}
    </Popover>
  );
}

export function Toggle({ name, label }: Named): JSX.Element {
  const filters = useFilters();
  return (
    <Check checked={filters.get(name) === "true"} onChange={(on) => filters.set({ [name]: on })}>
      {label}
    </Check>
  );
}

export function PoolChoice({ specs = false }: { specs?: boolean }): JSX.Element {
  const pools = useQuery("/pools", {}, 0).data ?? [];
  const offered = [...new Set(pools.flatMap((pool) => pool.specs.map((spec) => spec.name)))];
  return (
    <>
      <Choice name="pool" label="Pool" options={pools.map((pool) => pool.name)} />
      {specs && <Choice name="spec" label="Spec" options={offered} />}
    </>
  );
}

function Moment({ name, label }: Named): JSX.Element {
  const filters = useFilters();
  const onChange = (value: string): void => {
    if (!isNaN(Date.parse(value))) filters.set({ [name]: new Date(value).toISOString() });
  };
  return <Input kind="datetime-local" label={label} value={localTime(filters.get(name))} onChange={onChange} />;
}

/** Keeps `since` and `until`. `usual` names the range that the API takes without them. */
export function Range({ usual }: { usual: string }): JSX.Element {
  const filters = useFilters();
  const custom = filters.get("since").includes("T");
  const recent = ["15m", "1h", "6h", "1d", "7d", "14d", "30d", "90d"].map((each) => [each, `Last ${each}`] as const);
  const options = [
    ["", usual] as const,
    ...recent.filter(([, label]) => label !== usual),
    ["custom", "From … until …"] as const,
  ];
  const ago = (hours: number): string => new Date(Date.now() - hours * 3_600_000).toISOString();
  const onChange = (since: string): void =>
    filters.set(since === "custom" ? { since: ago(24), until: ago(0) } : { since, until: null });
  return (
    <>
      <InlineField
        label="Range"
        options={options}
        value={custom ? "custom" : filters.get("since")}
        onChange={onChange}
      />
      {custom && <Moment name="since" label="From" />}
      {custom && <Moment name="until" label="Until" />}
    </>
  );
}
