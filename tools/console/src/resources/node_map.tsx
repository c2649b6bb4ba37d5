import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { amount, counted, listed, number, size } from "../lib/format";
import { useQuery } from "../lib/query";
import { useFilters } from "../lib/router";
import { Badge, Card, Empty, Facts, Loaded, Words } from "../ui/basics";
import { tell } from "../ui/dialog";
import { FilterBar, PoolChoice, Search, Toggle } from "../ui/filters";
import { RowMenu } from "../ui/menu";
import { Pager, Table, usePage } from "../ui/table";
import { nodeCommands } from "./node_commands";

type Node = Schema["Node"];

interface Gpu {
  id: number;
  card?: Schema["Card"];
  holders: Schema["Tenant"][];
}

function gpusOf(node: Node): Gpu[] {
  const ids = [...new Set([...node.gpu_ids, ...node.cards.map((card) => card.id)])].sort((a, b) => a - b);
  return ids.map((id) => ({
    id,
    card: node.cards.find((card) => card.id === id),
    holders: node.holders.filter((holder) => holder.gpus.includes(id)),
  }));
}

function ownersOf({ holders }: Gpu): string {
  return holders.map(({ task, owner }) => `task ${task} of ${owner}`).join(", ") || "free";
}

function healthOf({ card }: Gpu): string {
  if (!card) return "simulated, or without a driver";
  return card.state === "Foreign" ? "in use by a foreign process" : (card.fault ?? "healthy");
}

function isTroubled(node: Node): boolean {
  return node.status !== "Ready" || node.disk_level !== "Normal" || node.cards.some((card) => card.state !== "Ready");
}

function showNode(node: Node): void {
  tell(
    `Node ${node.name}`,
    <>
      <Facts
        of={{
          Status: (
            <>
              <Badge status={node.status} /> <Words text={node.message} />
            </>
          ),
          "Pool and address": `${node.pool}, ${node.address}`,
          "GPU model": node.gpu_model,
          "CPUs free": `${number(node.free_cpus)} of ${number(node.cpus)}`,
          "Memory free": `${size(node.free_memory)} of ${size(node.memory)}`,
          Disk: `${size(node.disk)}, ${node.disk_level}`,
          Tasks: listed(node.tasks),
          "Limits not enforced": listed(node.unenforced_limits),
        }}
      />
      <Table
        label="GPUs"
        rows={gpusOf(node)}
        columns={[
          { title: "GPU", cell: (gpu) => gpu.id },
          { title: "Owner", cell: ownersOf },
          { title: "Use", kind: "number", cell: (gpu) => amount(gpu.card?.utilisation, "percent") },
          { title: "Health", cell: healthOf },
        ]}
        empty="It has no GPU."
      />
    </>,
  );
}

function Tile({ node, owners, me }: { node: Node; owners: string[]; me: Schema["Visitor"] }): JSX.Element {
  return (
    <li class="tile">
      <div>
        <button type="button" class="link" onClick={() => showNode(node)}>
          {node.name}
        </button>
        {node.status === "Ready" ? <small>{node.gpu_model}</small> : <Badge status={node.status} />}
        {me.administrator && <RowMenu of={`node ${node.name}`} commands={nodeCommands(node)} />}
      </div>
      <div class="gpus">
        {gpusOf(node).map((gpu) => {
          const owner = gpu.holders[0]?.owner;
          const state = gpu.card?.state ?? "Ready";
          const look = state === "Ready" ? (owner ? `owner-${owners.indexOf(owner) % 8}` : "") : state.toLowerCase();
          const words = `GPU ${gpu.id}: ${ownersOf(gpu)}; ${healthOf(gpu)}`;
          return (
            <span key={gpu.id} class={`gpu ${look}`} role="img" title={words} aria-label={words}>
              {state === "Failed" ? "×" : owner?.slice(0, 2)}
            </span>
          );
        })}
      </div>
      <small>
        {node.pool} · {number(node.free_cpus)} of {counted(node.cpus, "CPU")} free
        {node.disk_level !== "Normal" && <span class="error"> · short of disk</span>}
      </small>
    </li>
  );
}

function Groups({ nodes, owners, me }: { nodes: Node[]; owners: string[]; me: Schema["Visitor"] }): JSX.Element {
  if (nodes.length === 0)
    return (
      <Card>
        <Empty>There is no such node.</Empty>
      </Card>
    );
  return (
    <>
      {[...new Set(nodes.map((node) => node.network_group))].map((group) => {
        const members = nodes.filter((node) => node.network_group === group);
        const free = members.reduce((sum, node) => sum + (node.status === "Ready" ? node.free_gpus : 0), 0);
        return (
          <Card
            key={group}
            title={group ?? "No network group"}
            tools={
              <small>
                {counted(members.length, "node")}, {counted(free, "free GPU")}
              </small>
            }
          >
            <ul class="tiles">
              {members.map((node) => (
                <Tile key={node.name} node={node} owners={owners} me={me} />
              ))}
            </ul>
          </Card>
        );
      })}
    </>
  );
}

export function NodeMap({ me }: { me: Schema["Visitor"] }): JSX.Element {
  const filters = useFilters();
  const query = useQuery("/nodes");
  const wanted = filters.get("search").toLowerCase();
  const matches = (node: Node): boolean =>
    [node.name, node.network_group ?? "", ...node.holders.map(({ owner }) => owner)].some((word) =>
      word.toLowerCase().includes(wanted),
    ) &&
    (filters.get("pool") || node.pool) === node.pool &&
    (!filters.get("troubled") || isTroubled(node));
  const order = new Intl.Collator(undefined, { numeric: true });
  const sorted = query.data
    ?.filter(matches)
    .sort((a, b) => order.compare(a.network_group ?? "", b.network_group ?? "") || order.compare(a.name, b.name));
  const page = usePage({ ...query, data: sorted }, 300);
  const holders = page.data?.flatMap((node) => node.holders.filter(({ gpus }) => gpus.length > 0)) ?? [];
  const owners = [...new Set(holders.map(({ owner }) => owner))].sort();
  return (
    <>
      <FilterBar>
        <Search name="search" label="Node, group or owner" />
        <PoolChoice />
        <Toggle name="troubled" label="Troubled only" />
        <span class="gap" />
        {[
          ...owners.slice(0, 8).map((owner, index) => [`owner-${index}`, owner]),
          ["", "free"],
          ["foreign", "foreign"],
          ["failed", "failed"],
        ].map(([look, label]) => (
          <span class="legend" key={look}>
            <span class={`gpu ${look ?? ""}`} /> {label}
          </span>
        ))}
      </FilterBar>
      <Loaded query={page}>{(nodes) => <Groups nodes={nodes} owners={owners} me={me} />}</Loaded>
      <Pager next={page.next} />
    </>
  );
}
