import type { JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";

import { ClusterSelectors } from "./clusters";
import { Dashboard } from "./dashboard/page";
import { connected, remove, type Schema, visitor } from "./lib/api";
import { useCell } from "./lib/cell";
import { useQuery } from "./lib/query";
import { useFilters, usePath } from "./lib/router";
import { darkness, setDark } from "./lib/theme";
import { Resources } from "./resources/page";
import { Settings } from "./settings/page";
import { SignIn } from "./sign_in";
import { TaskPage } from "./task/page";
import { Workloads } from "./tasks/workloads";
import { Failure, lazy, type Tab } from "./ui/basics";
import { attempt, Overlays } from "./ui/dialog";
import { Logo } from "./ui/logo";
import { Menu } from "./ui/menu";

interface Known {
  me: Schema["Visitor"];
}

const Create = lazy(async () => (await import("./create/page")).Create);

function Page({ me }: Known): JSX.Element {
  const [section, first, second] = usePath();
  const clone = useFilters().get("clone");
  const [error, forget] = useErrorBoundary() as [unknown, () => void];
  useEffect(forget, [section, first, second]);
  if (error) return <Failure>This page could not be drawn. Reload it.</Failure>;
  if (section === "tasks" && first) return <TaskPage key={first} id={first} slug={second} me={me} />;
  if (section === "new") return <Create key={clone} original={clone} me={me} />;
  if (section === "dashboard") return <Dashboard slug={first} me={me} />;
  if (section === "resources") return <Resources slug={first} me={me} />;
  if (section === "settings") return <Settings slug={first} me={me} />;
  return <Workloads me={me} />;
}

function TopBar({ me }: Known): JSX.Element {
  const [section = ""] = usePath();
  const dark = useCell(darkness);
  const places: Tab[] = [
    { label: "Workloads", href: "/", current: ["", "tasks", "new"].includes(section) },
    { label: "Dashboard", href: "/dashboard", current: section === "dashboard" },
    { label: "Resources", href: "/resources", current: section === "resources" },
    { label: "Settings", href: "/settings", current: section === "settings" },
  ];
  const signOut = (): void =>
    attempt(
      "You are still signed in",
      remove("/sign-in").then(() => visitor.set(null)),
    );
  return (
    <header class="top">
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <a class="brand" href="/">
        <Logo /> Troupe
      </a>
      <nav aria-label="Main">
        {places.map(({ label, href, current }) => (
          <a key={href} href={href} aria-current={current ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <ClusterSelectors me={me} />
      <Menu
        kind="dropdown account"
        face={me.user}
        commands={[
          { label: dark ? "Light theme" : "Dark theme", run: () => setDark(!dark) },
          { label: "Sign out", run: signOut },
        ]}
      />
    </header>
  );
}

function Console({ me: atFirst }: Known): JSX.Element {
  // Rights and peers change, and a page that asks nothing else must notice a lost connection.
  const me = useQuery("/sign-in").data ?? atFirst;
  const online = useCell(connected);
  return (
    <>
      <TopBar me={me} />
      <main id="main" tabIndex={-1} class={online ? "" : "stale"}>
        {!online && (
          <p class="disconnected" role="alert">
            Disconnected from the controller. This is what was last known; trying again…
          </p>
        )}
        <Page me={me} />
        <Overlays />
      </main>
    </>
  );
}

export function App(): JSX.Element {
  const me = useCell(visitor);
  return me ? <Console me={me} /> : <SignIn />;
}
