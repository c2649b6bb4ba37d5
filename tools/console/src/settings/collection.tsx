import type { JSX } from "preact";

import { type Path, remove } from "../lib/api";
import type { Query } from "../lib/query";
import { Card } from "../ui/basics";
import { ask } from "../ui/dialog";
import { type Command, RowMenu } from "../ui/menu";
import { type Column, QueryTable, usePage } from "../ui/table";

interface Props<Row> {
  title: string;
  about: string;
  query: Query<Row[]>;
  columns: Column<Row>[];
  nameOf: (row: Row) => string;
  commands: (row: Row) => (Command | false)[];
  add?: Command | false;
  empty: string;
}

/** Named things, which can be added, changed and deleted. */
export function Collection<Row>({
  title,
  about,
  query,
  columns,
  nameOf,
  commands,
  add,
  empty,
}: Props<Row>): JSX.Element {
  const menu: Column<Row> = {
    title: "Actions",
    kind: "actions",
    cell: (row) => <RowMenu of={nameOf(row)} commands={commands(row).filter((command) => command !== false)} />,
  };
  const tools = (
    <>
      <small>{about}</small>
      {add && (
        <button type="button" class="primary" onClick={add.run}>
          {add.label}
        </button>
      )}
    </>
  );
  return (
    <Card title={title} tools={tools}>
      <QueryTable label={title} query={usePage(query)} columns={[...columns, menu]} rowKey={nameOf} empty={empty} />
    </Card>
  );
}

export function deletion(path: Path<"delete">, name: string, consequence: string, verb = "Delete"): Command {
  const act = (): Promise<void> => remove(path, { name });
  return {
    label: verb,
    danger: true,
    run: () => ask({ title: `${verb} ${name}?`, body: consequence, confirm: verb, danger: true, act }),
  };
}
