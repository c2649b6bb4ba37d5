import type { ComponentChildren, JSX } from "preact";

import { unknown } from "../lib/format";
import type { Query } from "../lib/query";
import { useFilters } from "../lib/router";
import { Empty, Loaded } from "./basics";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** In place of the title. */
  head?: ComponentChildren;
  /** `minor` is left out on a phone, and `prose` wraps. */
  kind?: string;
  /** The API's key for it. A number begins with the greatest, and a word with the first. */
  sort?: string;
  ascending?: boolean;
}

/** Of a lesser column that is sorted as words are. */
export function word(sort: string): Partial<Column<unknown>> {
  return { sort, ascending: true, kind: "minor" };
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  empty: ComponentChildren;
  rowKey?: (row: Row) => string | number;
}

function Header<Row>({ column }: { column: Column<Row> }): JSX.Element {
  const filters = useFilters();
  const { sort, title } = column;
  const active = sort !== undefined && sort === (filters.get("sort") || "created");
  const reversed = filters.get("reverse") === "true";
  const order = reversed === Boolean(column.ascending) ? "descending" : "ascending";
  return (
    <th scope="col" class={column.kind} aria-sort={active ? order : undefined}>
      {sort ? (
        <button type="button" onClick={() => filters.set({ sort, reverse: active && !reversed })}>
          {title}
        </button>
      ) : (
        (column.head ?? <span class={column.kind === "actions" ? "unseen" : ""}>{title}</span>)
      )}
    </th>
  );
}

export function Table<Row>({ label, columns, rows, empty, rowKey }: TableProps<Row> & { rows: Row[] }): JSX.Element {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    <div class="scroller" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <Header key={column.title} column={column} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={rowKey?.(row) ?? index}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} class={kind}>
                  {cell(row) ?? <span class="unknown">{unknown}</span>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Pager({ next }: { next: string | undefined }): JSX.Element | null {
  const filters = useFilters();
  const first = !filters.get("cursor");
  if (first && !next) return null;
  return (
    <div class="pager">
      <button type="button" disabled={first} onClick={() => filters.set({ cursor: null })}>
        First page
      </button>
      <button type="button" disabled={!next} onClick={() => filters.set({ cursor: next })}>
        Next page
      </button>
    </div>
  );
}

export function QueryTable<Row>({ query, ...table }: TableProps<Row> & { query: Query<Row[]> }): JSX.Element {
  return (
    <div aria-busy={query.outdated}>
      <Loaded query={query}>{(rows) => <Table rows={rows} {...table} />}</Loaded>
      <Pager next={query.next} />
    </div>
  );
}

/** A long list that came whole, a page at a time. */
export function usePage<Row>(query: Query<Row[]>, size = 200): Query<Row[]> {
  const start = Number(useFilters().get("cursor")) || 0;
  const more = (query.data?.length ?? 0) > start + size;
  return { ...query, data: query.data?.slice(start, start + size), next: more ? String(start + size) : undefined };
}
