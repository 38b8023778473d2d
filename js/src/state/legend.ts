/** What a legend holds, for the panel and for Save PNG alike. */
import { clamp } from "../map/geometry/camera";
import { UNEXPRESSED } from "../protocol/generated";
import { type Categories, type Coloring, categoryCounts, type Ramp, shadeAt } from "./coloring";
import { formatOnRamp } from "./format";
import { has, type Mask } from "./mask";

export interface Entry {
  label: string;
  color: string;
  count: number;
  holds(row: number): boolean;
  /** A category's number. The missing rows and a colour bar's entries have none. */
  code?: number;
  /** A cluster that no gap sets apart. */
  slice?: boolean;
  /** The batch that almost all of a cluster is of. */
  batch?: string | null;
}

/** The ends of the bar, or null where there is no range to show. */
export function barEnds({ domain }: Ramp): [number, number] | null {
  return domain && domain[0] < domain[1] ? domain : null;
}

/** What a colour bar cannot show: the rows beyond each end, those of a constant, and the missing ones. */
function rampEntries(ramp: Ramp, onMap: Mask): Entry[] {
  const { values } = ramp;
  const [low, high] = ramp.domain ?? [NaN, NaN];
  let [zero, below, level, above, missing] = [0, 0, 0, 0, 0];
  for (let row = 0; row < values.length; row++) {
    if (!has(onMap, row)) continue;
    if (values[row] === 0 && ramp.is_expression) zero++;
    else if (values[row] < low) below++;
    else if (values[row] > high) above++;
    else if (Number.isNaN(values[row])) missing++;
    else if (low === high) level++;
  }
  const [under, over] = ramp.kind === "dates" ? ["before", "after"] : ["below", "above"];
  const [first, last] = [low, high].map((end) => formatOnRamp(ramp, end));
  return [
    { label: "not expressed", color: UNEXPRESSED, count: zero, holds: (row) => values[row] === 0 },
    { label: `${under} ${first}`, color: shadeAt(ramp, 0), count: below, holds: (row) => values[row] < low },
    { label: first, color: shadeAt(ramp, 0.5), count: level, holds: (row) => values[row] === low },
    { label: `${over} ${last}`, color: shadeAt(ramp, 1), count: above, holds: (row) => values[row] > high },
    { label: "(missing)", color: ramp.missing, count: missing, holds: (row) => Number.isNaN(values[row]) },
  ];
}

function categoryEntries(coloring: Categories, onMap: Mask): Entry[] {
  const { labels, palette, codes } = coloring;
  const counts = categoryCounts(coloring, onMap);
  return labels.map((label, code) => ({
    label,
    color: palette[code],
    count: counts[code],
    holds: (row) => codes[row] === code,
    code: code < labels.length - 1 ? code : undefined,
    slice: coloring.separate?.[code] === false,
    batch: coloring.one_batch?.[code],
  }));
}

/** Entries without rows on the map are left out. */
export function legendEntries(coloring: Coloring, onMap: Mask): Entry[] {
  if (coloring.kind === "none") return [];
  const entries = coloring.kind === "categories" ? categoryEntries(coloring, onMap) : rampEntries(coloring, onMap);
  return entries.filter(({ count }) => count > 0);
}

const BINS = 40;

/** How many of these rows lie along each part of the colour bar. Those beyond an end have its colour, and count there. */
export function binCounts(ramp: Ramp, among: Mask): number[] {
  const { values, is_expression: isExpression } = ramp;
  const [low, high] = ramp.domain ?? [0, 0];
  // Whole numbers would fall into some narrow bins and leave the others empty.
  const bins = values.every((value) => !(value % 1)) ? Math.min(BINS, Math.floor(high - low) + 1) : BINS;
  const counts = new Array<number>(bins).fill(0);
  for (let row = 0; row < values.length; row++) {
    if (!has(among, row) || Number.isNaN(values[row]) || (isExpression && values[row] === 0)) continue;
    counts[clamp(Math.floor((bins * (values[row] - low)) / (high - low)), 0, bins - 1)]++;
  }
  return counts;
}

/** Tests for the rows between two shares of the colour bar. A range that reaches an end takes in all beyond it. */
export function rangeTest({ values, domain, is_expression: isExpression }: Ramp, start: number, end: number) {
  const [low, high] = domain ?? [0, 0];
  const least = start === 0 ? -Infinity : low + start * (high - low);
  const most = end === 1 ? Infinity : low + end * (high - low);
  return (row: number) => values[row] >= least && values[row] <= most && !(isExpression && values[row] === 0);
}
