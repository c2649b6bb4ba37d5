import type { JSX } from "preact";

import type { Schema } from "../lib/api";
import { Heading, type Section, Sections } from "../ui/basics";
import { Alerts } from "./alerts";
import { Datasets, Models } from "./assets";
import { Audit } from "./audit";
import { Secrets, Tokens } from "./credentials";
import { Nodes, Policies } from "./nodes";
import { LabelRules, Projects } from "./team";
import { Volumes } from "./volumes";

export function Settings({ slug, me }: { slug?: string; me: Schema["Visitor"] }): JSX.Element {
  const sections: (Section<{ me: Schema["Visitor"] }> | false)[] = [
    { slug: "", label: "Volumes", View: Volumes },
    { slug: "datasets", label: "Datasets", View: Datasets },
    { slug: "models", label: "Models", View: Models },
    { slug: "secrets", label: "Secrets", View: Secrets },
    { slug: "alerts", label: "Alerts", View: Alerts },
    { slug: "tokens", label: "Tokens", View: Tokens },
    { slug: "policies", label: "Node policies", View: Policies },
    (me.administrator || me.leads.length > 0) && { slug: "projects", label: "Projects", View: Projects },
    me.administrator && { slug: "labels", label: "Label rules", View: LabelRules },
    me.administrator && { slug: "nodes", label: "Nodes", View: Nodes },
    me.administrator && { slug: "audit", label: "Audit log", View: Audit },
  ];
  return (
    <>
      <Heading title="Settings" />
      <Sections
        base="/settings"
        slug={slug}
        sections={sections.filter((section) => section !== false)}
        props={{ me }}
      />
    </>
  );
}
