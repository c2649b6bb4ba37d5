import Anser from "anser";
import type { ComponentChildren, JSX } from "preact";

import { writerPrefix } from "./log_buffer";

// Titles, links, and any other control but a colour or a tab.
const controls =
  // eslint-disable-next-line no-control-regex
  /\x1b\][^\x07\x1b]*(\x07|\x1b\\)?|\x1b\[[0-?]*[ -/]*[@-ln-~]|\x1b(?!\[)[ -/]*[0-~]?|[\0-\x08\x0b-\x1a\x1c-\x1f]/g;

function marked(text: string, wanted: string): ComponentChildren {
  if (!wanted) return text;
  const pattern = new RegExp(`(${wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  return text.split(pattern).map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part));
}

/** The sixteen colours that have names come from the style sheet, since the usual ones are hard to read. */
function colour(name: string | null, channels: string | null | undefined): string | undefined {
  if (!name) return undefined;
  return /palette|truecolor/.test(name) ? `rgb(${channels ?? ""})` : `var(--${name})`;
}

function coloured(text: string, wanted: string): ComponentChildren {
  if (!text.includes("\x1b")) return marked(text, wanted);
  const exact = Anser.ansiToJson(text, { remove_empty: true });
  return Anser.ansiToJson(text, { remove_empty: true, use_classes: true }).map((run, index) => (
    <span
      key={index}
      class={run.decorations.join(" ")}
      style={{ color: colour(run.fg, exact[index]?.fg), background: colour(run.bg, exact[index]?.bg) }}
    >
      {marked(run.content, wanted)}
    </span>
  ));
}

export function LogLine({ text, prefixed, wanted }: { text: string; prefixed: boolean; wanted: string }): JSX.Element {
  const writer = (prefixed && writerPrefix.exec(text)?.[0]) || "";
  return (
    <>
      <span class="writer">{writer}</span>
      {coloured(text.slice(writer.length).replace(controls, ""), wanted)}
    </>
  );
}
