import type { JSX, TargetedEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { LogBuffer } from "./log_buffer";
import { LogLine } from "./log_line";

const lineHeight = 18;
// Browsers draw nothing much taller, so a longer log scrolls by more than a pixel for each pixel.
const tallest = 16_000_000;
const spare = 20;

interface Props {
  buffer: LogBuffer;
  wanted: string;
  following: boolean;
  /** The reader has scrolled to the end, or away from it. */
  onFollow: (following: boolean) => void;
}

/** Draws only the lines in view. */
export function LogView({ buffer, wanted, following, onFollow }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [scrolled, setScrolled] = useState(0);
  const room = scroller.current?.clientHeight ?? innerHeight;
  const whole = buffer.length * lineHeight;
  const height = Math.min(whole, tallest);
  const end = Math.max(height - room, 0);
  const top = following ? end : Math.min(scrolled, end);
  const offset = end === 0 ? 0 : (top * (whole - room)) / end;
  const first = Math.max(Math.floor(offset / lineHeight) - spare, 0);
  const count = Math.min(Math.ceil(room / lineHeight) + 2 * spare, buffer.length - first);

  const placed = useRef(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !following) return;
    // The reader may have just scrolled up, and the event not have come yet.
    if (element.scrollTop < Math.min(placed.current, end) - lineHeight) return;
    element.scrollTop = element.scrollHeight;
    placed.current = element.scrollTop;
    setScrolled(placed.current);
  });
  if (!following) placed.current = 0;

  const onScroll = ({ currentTarget: { scrollTop } }: TargetedEvent<HTMLElement>): void => {
    setScrolled(scrollTop);
    const atEnd = scrollTop >= (following ? Math.min(placed.current, end) : end) - lineHeight;
    if (atEnd !== following) onFollow(atEnd);
  };
  return (
    <div class="log" ref={scroller} role="group" aria-label="Log" tabIndex={0} onScroll={onScroll}>
      <div style={{ height }}>
        <div class="lines" style={{ top: Math.round(top - offset + first * lineHeight) }}>
          {Array.from({ length: count }, (_, index) => (
            <div key={buffer.dropped + first + index}>
              <LogLine text={buffer.line(first + index) ?? ""} prefixed={buffer.prefixed} wanted={wanted} />
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
