import type { JSX } from "preact";

import type { Schema } from "./lib/api";
import { useFilters, usePath } from "./lib/router";
import { InlineField } from "./ui/controls";

/** Leads to the same view in another cluster's console. */
export function ClusterSelectors({ me }: { me: Schema["Visitor"] }): JSX.Element {
  const [section] = usePath();
  const filters = useFilters();
  const here = { name: me.cluster, region: me.region ?? "", url: "" };
  const others = me.peers
    .map((peer) => ({ ...peer, region: peer.region ?? "" }))
    .filter((peer) => peer.name !== here.name || peer.region !== here.region);
  const all = [here, ...others];
  const near = all.filter((cluster) => cluster.region === here.region);
  const regions = [...new Set(all.map((cluster) => cluster.region))];

  const visit = (cluster: { url: string } | undefined): void => {
    // A task's id means another task there.
    const view = section === "tasks" || section === "new" ? "/" : filters.link({});
    if (cluster?.url) location.assign(new URL(cluster.url).origin + view);
  };
  return (
    <div class="clusters">
      <InlineField
        label="Region"
        value={here.region}
        options={regions.map((region) => [region, region || "none"] as const)}
        onChange={(region) => visit(all.find((cluster) => cluster.region === region))}
      />
      <InlineField
        label="Cluster"
        value={here.name}
        options={near.map((cluster) => cluster.name)}
        onChange={(name) => visit(near.find((cluster) => cluster.name === name))}
      />
    </div>
  );
}
