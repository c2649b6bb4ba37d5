import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

import { useCell } from "../lib/cell";
import { darkness } from "../lib/theme";
import { type ChartProps, dataOf, optionsOf } from "./plot_options";

function Plot(props: ChartProps): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const now = useRef(props);
  now.current = props;
  const dark = useCell(darkness);
  const banded = props.lines.length === 1 && props.lines[0]?.points[0]?.maximum !== undefined;

  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const options = { ...optionsOf(now, banded, dark), width: element.clientWidth };
    const made = (plot.current = new uPlot(options, dataOf(now.current, banded), element));
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: options.height }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [dark, banded, props.lines.map((line) => line.label).join()]);
  useEffect(() => plot.current?.setData(dataOf(props, banded)));

  return (
    <div
      class={props.lines.length === 1 ? "plot single" : "plot"}
      ref={holder}
      role="img"
      aria-label={`${props.title} over time`}
    />
  );
}

export function Chart(props: ChartProps): JSX.Element {
  const values = props.lines.flatMap((line) => line.points.map((point) => point.average));
  const odd = values.find((value) => typeof value === "string");
  return (
    <figure class="chart">
      <figcaption>
        {props.title}
        {odd && <span class="badge bad">{odd}</span>}
        <b>{props.figure}</b>
      </figcaption>
      {values.some((value) => value !== null) ? <Plot {...props} /> : <p class="empty">No value in this range</p>}
    </figure>
  );
}
