import uPlot from "uplot";

import { amount, moment, secondsOf, type Unit } from "../lib/format";

type Value = number | string | null;

export interface Line {
  label: string;
  points: { time: string; average: Value; minimum?: Value; maximum?: Value }[];
}

export interface Mark {
  time: number;
  kind: "restart" | "checkpoint";
}

export interface Grid {
  since: string;
  until: string;
  step: number;
}

export interface ChartProps {
  title: string;
  unit: Unit;
  grid: Grid;
  lines: Line[];
  /** Beside the title. */
  figure?: string;
  marks?: Mark[];
  /** Its points are joined across gaps, and its axis need not have 0. */
  trend?: boolean;
}

const palette = ["#5b6cf0", "#12a594", "#e08a1e", "#d6519c", "#2b9fd9", "#8e63d9", "#7ca32b", "#e0604c"];
const markColours = { restart: "#e0604c", checkpoint: "#12a594" };
const mostInLegend = 8;

export function dataOf({ grid, lines }: ChartProps, banded: boolean): uPlot.AlignedData {
  const since = secondsOf(grid.since);
  const length = Math.max(Math.ceil((secondsOf(grid.until) - since) / grid.step), 1);
  const column = (line: Line, part: "average" | "minimum" | "maximum"): (number | null)[] => {
    const values = new Array<number | null>(length).fill(null);
    for (const point of line.points) {
      const value = point[part];
      const place = Math.min(Math.round((secondsOf(point.time) - since) / grid.step), length - 1);
      if (typeof value === "number") values[place] = value;
    }
    return values;
  };
  const parts = banded ? (["average", "maximum", "minimum"] as const) : (["average"] as const);
  const times = Array.from({ length }, (_, index) => since + (index + 0.5) * grid.step);
  return [times, ...lines.flatMap((line) => parts.map((part) => column(line, part)))];
}

function drawMarks(plot: uPlot, marks: Mark[]): void {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.lineWidth = 1.5 * devicePixelRatio;
  for (const { time, kind } of marks) {
    const x = plot.valToPos(time, "x", true);
    if (x < bbox.left || x > bbox.left + bbox.width) continue;
    ctx.strokeStyle = markColours[kind];
    ctx.setLineDash(kind === "restart" ? [4, 4] : []);
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    ctx.lineTo(x, bbox.top + (kind === "restart" ? bbox.height : 8 * devicePixelRatio));
    ctx.stroke();
  }
  ctx.restore();
}

/** The points that no line reaches. */
function lonely(plot: uPlot, series: number): number[] {
  const values = Array.from(plot.data[series] ?? []);
  return values.flatMap((value, at) => (value != null && values[at - 1] == null && values[at + 1] == null ? [at] : []));
}

export function optionsOf(now: { current: ChartProps }, banded: boolean, dark: boolean): Omit<uPlot.Options, "width"> {
  const { unit, lines, trend = false } = now.current;
  const axis = {
    stroke: dark ? "#9aa3b5" : "#5c6577",
    font: "11px Inter, system-ui, sans-serif",
    grid: { stroke: dark ? "#262b36" : "#eceef2", width: 1 },
    ticks: { show: false },
  };
  const value = (_: uPlot, measured: number | null): string => amount(measured, unit);
  const edge = (label: string): uPlot.Series => ({ label, value, width: 0, points: { show: false }, class: "edge" });
  const binary = unit.startsWith("bytes") ? { incrs: Array.from({ length: 60 }, (_, power) => 2 ** power) } : {};
  const range = (_: uPlot, least: number | null, most: number | null): uPlot.Range.MinMax => {
    if (unit === "percent") return [0, 100];
    if (trend && least !== null && most !== null) return uPlot.rangeNum(least, most, 0.1, true);
    return [0, most ? most * 1.1 : 1];
  };
  const times = (plot: uPlot, splits: number[]): string[] => {
    const step = (splits[1] ?? 0) - (splits[0] ?? 0);
    const days = (plot.scales.x?.max ?? 0) - (plot.scales.x?.min ?? 0) > 2 * 86400;
    const write = uPlot.fmtDate(
      days ? (step < 86400 ? "{MMM} {D} {HH}h" : "{MMM} {D}") : step < 60 ? "{HH}:{mm}:{ss}" : "{HH}:{mm}",
    );
    return splits.map((time) => write(new Date(time * 1000)));
  };
  return {
    height: 150,
    padding: [8, 16, 0, 0],
    legend: { show: lines.length <= mostInLegend },
    cursor: { y: false, drag: { x: false }, points: { show: !banded && undefined }, sync: { key: "page" } },
    scales: {
      x: { range: () => [secondsOf(now.current.grid.since), secondsOf(now.current.grid.until)] },
      y: { range },
    },
    axes: [
      { ...axis, size: 24, space: 80, values: times },
      { ...axis, ...binary, size: 68, space: 28, values: (_, splits) => splits.map((each) => amount(each, unit)) },
    ],
    series: [
      { label: "Time", class: "moment", value: (_, time: number | null) => (time === null ? "" : moment(time * 1000)) },
      ...lines.map(({ label }, index): uPlot.Series => {
        const stroke = palette[index % palette.length];
        return {
          label,
          value,
          stroke,
          width: 1.5,
          spanGaps: trend,
          points: { show: false, filter: lonely, size: 4, fill: stroke },
        };
      }),
      ...(banded ? [edge("max"), edge("min")] : []),
    ],
    bands: banded ? [{ series: [2, 3], fill: "#5b6cf026" }] : [],
    hooks: { draw: [(plot) => drawMarks(plot, now.current.marks ?? [])] },
  };
}
