import type { JSX } from "preact";

import { get, post, type Schema } from "../lib/api";
import { pairs, size, unpaired } from "../lib/format";
import { useQuery } from "../lib/query";
import { Chips, Facts, Meter } from "../ui/basics";
import { ask, attempt, tell } from "../ui/dialog";
import { Table } from "../ui/table";
import { Collection, deletion } from "./collection";

type Volume = Schema["Volume"];

function edit(volume?: Volume): void {
  ask({
    title: volume ? `Edit ${volume.name}` : "Add a volume",
    fields: {
      name: { label: "Name", required: true, when: () => !volume },
      path: { label: "Folder", value: volume?.path, required: true, hint: "At the same path on all nodes." },
      access: { label: "Users", value: unpaired(volume?.access), placeholder: "ana=rw, *=r" },
      projects: { label: "Projects", value: unpaired(volume?.projects), placeholder: "nlp=rw" },
      quota: { label: "Quota", value: String(volume?.quota ?? ""), placeholder: "none, or such as 2Ti" },
    },
    confirm: volume ? "Save" : "Add",
    act: ({ name, path, access, projects, quota }) => {
      const keys = { path, access: pairs(access), projects: pairs(projects), quota: quota || null };
      return volume ? post("/volumes/{name}", { name: volume.name }, keys) : post("/volumes", {}, { name, ...keys });
    },
  });
}

function showUse(volume: Volume): void {
  tell(
    `Volume ${volume.name}`,
    <>
      <Facts
        of={{
          Used: <Meter used={volume.used} of={volume.quota} show={size} />,
          "File system": `${size(volume.free)} free of ${size(volume.capacity)}`,
        }}
      />
      <Table
        label="Directories"
        rows={volume.directories}
        columns={[
          { title: "Directory", cell: (directory) => directory.path },
          { title: "Your access", cell: (directory) => directory.your_access },
          { title: "Used", cell: (directory) => <Meter used={directory.used} of={directory.quota} show={size} /> },
        ]}
        empty="No directory has grants or a quota of its own."
      />
    </>,
  );
}

export function Volumes({ me }: { me: Schema["Visitor"] }): JSX.Element {
  return (
    <Collection
      title="Volumes"
      about="Folders that tasks may mount."
      query={useQuery("/volumes")}
      nameOf={(volume) => volume.name}
      columns={[
        { title: "Name", cell: (volume) => <b>{volume.name}</b> },
        { title: "Folder", cell: (volume) => volume.path },
        { title: "Your access", cell: (volume) => volume.your_access },
        { title: "Users", kind: "minor", cell: (volume) => <Chips of={volume.access} /> },
        { title: "Projects", kind: "minor", cell: (volume) => <Chips of={volume.projects} /> },
        { title: "Quota", kind: "number minor", cell: (volume) => size(volume.quota) },
        { title: "From", kind: "minor", cell: (volume) => (volume.from_file ? "the cluster file" : "a command") },
      ]}
      commands={(volume) => {
        const changeable = me.administrator && !volume.from_file;
        return [
          {
            label: "Use and directories",
            run: () => attempt("It could not be measured", get("/volumes/{name}", { name: volume.name }).then(showUse)),
          },
          changeable && { label: "Edit", run: () => edit(volume) },
          changeable && deletion("/volumes/{name}", volume.name, "Tasks can no longer mount it. No file is deleted."),
        ];
      }}
      add={me.administrator && { label: "Add volume", run: () => edit() }}
      empty="There is no volume that you may use."
    />
  );
}
