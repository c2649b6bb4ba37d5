import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { useQuery } from "../lib/query";
import { Remark } from "../ui/controls";
import { at, changed, type Value } from "./draft";
import { type Part, Rows, type Sheet, textOf, valuePart } from "./fields";

const kinds = ["volume", "dataset", "model", "scratch"];

function sourceOf(mount: Value): string {
  const kind = kinds.find((each) => at(mount, [each]));
  return kind ? `${kind} ${textOf(at(mount, [kind]))}` : "";
}

function withSource(mount: Value, source: string): Value {
  const [chosen, name] = source.split(" ");
  return kinds.reduce((whole, kind) => changed(whole, [kind], kind === chosen ? name : undefined), mount);
}

function sourcesOf(kind: string, assets: Schema["Asset"][] = []): string[] {
  return assets.flatMap(({ name, versions }) => [
    `${kind} ${name}`,
    ...versions.slice(-10).map(({ version }) => `${kind} ${name}:${version}`),
  ]);
}

export function Mounts({ sheet, obstacles }: { sheet: Sheet; obstacles: Schema["MountObstacle"][] }): JSX.Element {
  const options = [
    ...(useQuery("/volumes", {}, 0).data ?? []).map(({ name }) => `volume ${name}`),
    ...sourcesOf("dataset", useQuery("/datasets", {}, 0).data),
    ...sourcesOf("model", useQuery("/models", {}, 0).data),
  ];
  const parts: Part[] = [
    {
      label: "Source",
      options,
      grow: 2,
      get: ([, mount]) => sourceOf(mount),
      put: ([, mount], text) => ["", withSource(mount, textOf(text))],
    },
    valuePart("Subpath", ["subpath"], { grow: 2 }),
    valuePart("Path", ["path"], { grow: 2 }),
    valuePart("Access", ["access"], { options: [["", "Access"], "r", "rw"] }),
  ];
  const mounts = [sheet.task.mounts].flat();
  const standing = obstacles.filter(({ path, source }) =>
    mounts.some((mount) => at(mount, ["path"]) === path && sourceOf(mount).split(":")[0] === source.split(":")[0]),
  );
  return (
    <Rows sheet={sheet} name="mounts" title="Mounts" noun="mount" parts={parts} blank={{}} list>
      {standing.map(({ path, message, uses }) => (
        <Remark
          key={path}
          error={`${message}. Choose another source for ${path}${uses.length > 0 ? `, under which the task uses ${uses.join(", ")}` : ""}.`}
        />
      ))}
    </Rows>
  );
}
