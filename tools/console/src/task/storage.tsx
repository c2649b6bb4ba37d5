import type { JSX } from "preact";

import type { Task } from "../lib/api";
import { size } from "../lib/format";
import { useQuery } from "../lib/query";
import { Ago, Badge, Card, Meter, toneOf } from "../ui/basics";
import { QueryTable, usePage } from "../ui/table";

export function Storage({ task }: { task: Task }): JSX.Element {
  const replicas = (task.replicas ?? []).filter((replica) => replica.node);
  const page = usePage({ data: replicas }, 100);
  const nodes = useQuery("/nodes", {}, 30);
  const used = new Map(page.data?.map((replica) => [replica.node, replica.storage]));
  const own = { ...nodes, data: nodes.data?.filter((node) => used.has(node.name)) };
  return (
    <>
      <Card
        title="Ephemeral storage"
        tools={<small>The writable layer, scratch folder, upload and log; never mounts.</small>}
      >
        <QueryTable
          label="Ephemeral storage"
          query={page}
          columns={[
            { title: "Replica", cell: (replica) => replica.index },
            { title: "Node", kind: "minor", cell: (replica) => replica.node },
            {
              title: "Used of quota",
              cell: ({ storage }) => (
                <Meter used={storage?.used} of={storage?.quota} show={size} tone={toneOf(storage?.level ?? "")} />
              ),
            },
            { title: "Level", cell: ({ storage }) => <Badge status={storage?.level ?? null} /> },
            { title: "Measured", cell: ({ storage }) => <Ago time={storage?.measured_at} /> },
          ]}
          empty="It has not been placed."
        />
      </Card>
      <Card title="Node disks">
        <QueryTable
          label="Node disks"
          query={own}
          columns={[
            { title: "Node", cell: (node) => node.name },
            { title: "Level", cell: (node) => <Badge status={used.get(node.name)?.node_level ?? node.disk_level} /> },
            { title: "Writable", kind: "number", cell: (node) => size(used.get(node.name)?.node_free) },
            { title: "Size", kind: "number", cell: (node) => size(node.disk) },
          ]}
          empty="It has no nodes."
        />
      </Card>
    </>
  );
}
