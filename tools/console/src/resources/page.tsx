import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { Heading, type Section, Sections } from "../ui/basics";
import { NodeMap } from "./node_map";
import { Pools } from "./pools";
import { Usage } from "./usage";

const sections: Section<{ me: Schema["Visitor"] }>[] = [
  { slug: "", label: "Pools and quotas", View: Pools },
  { slug: "nodes", label: "Node map", View: NodeMap },
  { slug: "usage", label: "Usage", View: Usage },
];

export function Resources({ slug, me }: { slug?: string; me: Schema["Visitor"] }): JSX.Element {
  return (
    <>
      <Heading title="Resources" />
      <Sections base="/resources" slug={slug} sections={sections} props={{ me }} />
    </>
  );
}
