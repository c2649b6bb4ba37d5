import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { type Task, urlOf } from "../lib/api";
import { useFilters } from "../lib/router";
import { may } from "../tasks/actions";
import { Card, Empty } from "../ui/basics";
import { FilterBar } from "../ui/filters";
import { ReplicaChoice } from "./replica_choice";

// docs/terminals.md describes these.
const frames = { input: 0, output: 1, errors: 2, resize: 4, exit: 5, failure: 6 };
const largestPayload = 32 << 10;
const mostUndrawn = 4 << 20;

/** Gives the function that hangs up. */
function connect(holder: HTMLElement, task: number, replica: number, onEnd: (words: string) => void): () => void {
  const style = getComputedStyle(holder);
  const terminal = new Terminal({
    fontFamily: style.fontFamily,
    fontSize: 13,
    cursorBlink: true,
    minimumContrastRatio: 4.5,
    theme: { background: style.backgroundColor, foreground: style.color },
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(holder);
  fit.fit();
  // Or a keyboard could never leave it.
  terminal.attachCustomKeyEventHandler((event) => !(event.key === "Tab" && event.shiftKey));

  const parameters = { task, replica, tty: true, term: "xterm-256color", rows: terminal.rows, columns: terminal.cols };
  const socket = new WebSocket(location.origin.replace("http", "ws") + urlOf("/tasks/{task}/exec", parameters));
  socket.binaryType = "arraybuffer";
  const early: Uint8Array[] = [];
  const send = (kind: number, payload: Uint8Array | number[]): void => {
    for (let at = 0; at < payload.length; at += largestPayload) {
      const frame = Uint8Array.of(kind, ...payload.slice(at, at + largestPayload));
      if (socket.readyState === WebSocket.CONNECTING) early.push(frame);
      if (socket.readyState === WebSocket.OPEN) socket.send(frame);
    }
  };
  terminal.onData((text) => send(frames.input, new TextEncoder().encode(text)));
  terminal.onBinary((text) =>
    send(
      frames.input,
      Array.from(text, (letter) => letter.charCodeAt(0)),
    ),
  );
  terminal.onResize(({ rows, cols }) => send(frames.resize, [rows >> 8, rows & 255, cols >> 8, cols & 255]));

  let ending = "The replica could not be entered.";
  let undrawn = 0;
  socket.onopen = () => {
    ending = "The connection was lost.";
    for (const frame of early) socket.send(frame);
  };
  socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
    const [kind, status] = new Uint8Array(data);
    const payload = new Uint8Array(data, 1);
    // A browser cannot make a WebSocket wait, so a flood loses what the terminal has no time to draw.
    if ((kind === frames.output || kind === frames.errors) && undrawn < mostUndrawn) {
      undrawn += payload.length;
      terminal.write(payload, () => (undrawn -= payload.length));
    }
    if (kind === frames.exit) ending = `The shell exited with status ${status ?? 0}.`;
    if (kind === frames.failure) ending = new TextDecoder().decode(payload);
  };
  socket.onclose = () => onEnd(ending);

  const observer = new ResizeObserver(() => fit.fit());
  observer.observe(holder);
  terminal.focus();
  return () => {
    socket.onclose = socket.onmessage = null;
    socket.close();
    observer.disconnect();
    terminal.dispose();
  };
}

function obstacleOf(task: Task, replica: number): string {
  if (task.finished_at)
    return "This task has finished. Resubmit it in debug mode to get a terminal with the same resources.";
  if (task.status !== "Running") return "The terminal opens when the task runs.";
  if (!may(task, "exec")) return "Only its owner may enter this task.";
  return task.replicas?.[replica]?.status === "Running" ? "" : `Replica ${replica} does not run.`;
}

function Session({ task, replica }: { task: Task; replica: number }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const [serial, setSerial] = useState(0);
  const [ending, setEnding] = useState("");
  const obstacle = obstacleOf(task, replica);
  // What it showed stays in view when the replica ends.
  const opened = useRef(false);
  opened.current ||= !obstacle;
  useEffect(() => {
    setEnding("");
    return holder.current ? connect(holder.current, task.id, replica, setEnding) : undefined;
  }, [opened.current, serial]);

  if (!opened.current) return <Empty>{obstacle}</Empty>;
  return (
    <>
      <div class="console">
        <div ref={holder} />
      </div>
      <div class="filters foot">
        <span class="muted" role="status">
          {ending || "Shift+Tab leaves the terminal. Leaving this tab ends the shell."}
        </span>
        {ending && !obstacle && (
          <button type="button" onClick={() => setSerial(serial + 1)}>
            Reconnect
          </button>
        )}
      </div>
    </>
  );
}

export function TerminalTab({ task }: { task: Task }): JSX.Element {
  const replica = Number(useFilters().get("replica"));
  return (
    <Card>
      <FilterBar>
        <ReplicaChoice task={task} none="First" />
      </FilterBar>
      <Session key={replica} task={task} replica={replica} />
    </Card>
  );
}
