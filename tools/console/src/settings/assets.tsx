import type { JSX } from "preact";

import { post, type Schema } from "../lib/api";
import { counted, listed } from "../lib/format";
import { useQuery } from "../lib/query";
import { Ago, Facts, TaskLink } from "../ui/basics";
import { ask, given, tell } from "../ui/dialog";
import { Collection, deletion } from "./collection";

interface Known {
  me: Schema["Visitor"];
}

function showLineage(name: string, lineage: Schema["Lineage"]): void {
  tell(
    `Lineage of ${name}`,
    <Facts
      of={{
        Task: lineage.task,
        Command: lineage.command,
        Image: lineage.image,
        "Image digest": lineage.image_digest,
        Upload: lineage.upload,
        Inputs: listed(lineage.inputs),
        Checksum: lineage.checksum,
        "Files listed": counted(lineage.files.length, "file"),
      }}
    />,
  );
}

function Assets({
  me,
  noun,
  title,
  about,
}: Known & { noun: "dataset" | "model"; title: string; about: string }): JSX.Element {
  const query = useQuery(`/${noun}s`);
  const volumes = useQuery("/volumes", {}, 0).data?.map(({ name }) => name) ?? [];
  const rows = query.data?.flatMap((asset) =>
    asset.versions.toReversed().map((version) => ({ ...asset, ...version, id: `${asset.name}:${version.version}` })),
  );
  const add = (): void =>
    ask({
      title: `Add a version of a ${noun}`,
      fields: {
        name: { label: "Name", required: true },
        version: { label: "Version", placeholder: "the next number" },
        volume: { label: "Volume", options: volumes, value: volumes[0], required: true },
        subpath: { label: "Subpath", placeholder: "the whole volume" },
        description: { label: "Description" },
      },
      confirm: "Add",
      act: (values) => post(`/${noun}s`, {}, given(values)),
    });
  const describe = ({ name, description }: Schema["Asset"]): void =>
    ask({
      title: `Describe ${name}`,
      fields: { description: { label: "Description", value: description } },
      confirm: "Save",
      act: (values) => post(`/${noun}s/{name}`, { name }, values),
    });
  return (
    <Collection
      title={title}
      about={about}
      query={{ ...query, data: rows }}
      nameOf={(row) => row.id}
      columns={[
        { title: "Version", cell: (row) => <b>{row.id}</b> },
        { title: "Owner", kind: "minor", cell: (row) => row.owner },
        { title: "Where", cell: (row) => [row.volume, row.subpath].filter(Boolean).join("/") },
        ...(noun === "model"
          ? [{ title: "Task", cell: ({ lineage }: Schema["Version"]) => lineage && <TaskLink id={lineage.task} /> }]
          : []),
        { title: "Added", kind: "minor", cell: (row) => <Ago time={row.created_at} /> },
        { title: "Description", kind: "prose minor", cell: (row) => row.description || null },
      ]}
      commands={({ lineage, ...row }) => {
        const own = me.administrator || row.owner === me.user;
        return [
          lineage !== undefined && { label: "Lineage", run: () => showLineage(row.id, lineage) },
          own && { label: "Describe", run: () => describe(row) },
          own && deletion(`/${noun}s/{name}`, row.id, "Tasks can no longer mount this version. No file is deleted."),
        ];
      }}
      add={volumes.length > 0 && { label: `Add ${noun}`, run: add }}
      empty={`There is no ${noun} that you may read.`}
    />
  );
}

export function Datasets({ me }: Known): JSX.Element {
  return <Assets me={me} noun="dataset" title="Datasets" about="Named versions of folders on volumes." />;
}

export function Models({ me }: Known): JSX.Element {
  return (
    <Assets
      me={me}
      noun="model"
      title="Models"
      about="Register one from a succeeded task's page, to keep its lineage."
    />
  );
}
