import type { ComponentChildren, JSX, TargetedMouseEvent } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Parent } from "./basics";

interface PopoverProps extends Parent {
  face: ComponentChildren;
  label?: string;
  kind?: string;
}

export function Popover({ face, label, kind = "", children }: PopoverProps): JSX.Element {
  const id = useId();
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (!open || !button.current || !panel.current) return;
    const anchor = button.current.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = panel.current;
    const fits = anchor.bottom + offsetHeight + 8 < innerHeight;
    const left = anchor.left + offsetWidth + 24 < innerWidth ? anchor.left : anchor.right - offsetWidth;
    style.top = `${scrollY + Math.max(fits ? anchor.bottom + 4 : anchor.top - offsetHeight - 4, 4)}px`;
    style.left = `${Math.max(left, 4)}px`;
  }, [open]);

  return (
    <>
      <button type="button" ref={button} class={kind} popovertarget={id} aria-label={label}>
        {face}
      </button>
      <div id={id} ref={panel} class="popover" popover="auto" onToggle={(event) => setOpen(event.newState === "open")}>
        {open && children}
      </div>
    </>
  );
}

export interface Command {
  label: string;
  run: () => void;
  danger?: boolean;
}

export function Menu({ commands, ...popover }: PopoverProps & { commands: Command[] }): JSX.Element | null {
  if (commands.length === 0) return null;
  const choose = (event: TargetedMouseEvent<HTMLElement>, command: Command): void => {
    event.currentTarget.parentElement?.hidePopover();
    command.run();
  };
  return (
    <Popover {...popover}>
      {commands.map((command) => (
        <button
          type="button"
          key={command.label}
          class={command.danger ? "danger" : ""}
          onClick={(event) => choose(event, command)}
        >
          {command.label}
        </button>
      ))}
    </Popover>
  );
}

export function RowMenu({ of, commands }: { of: string; commands: Command[] }): JSX.Element {
  return <Menu face="⋯" kind="quiet" label={`Actions for ${of}`} commands={commands} />;
}
