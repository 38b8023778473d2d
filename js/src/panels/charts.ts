/** The small charts: the loss, a neighbourhood's weights, and two groups' histograms. */

import { type Child, svg } from "../controls/dom";
import type { Difference, Neighborhood, Run } from "../protocol/wire";
import { formatNumber } from "../state/format";

function chart(className: string, width: number, height: number, label: string | null, ...children: Child[]) {
  const naming = label === null ? { "aria-hidden": "true" } : { role: "img", "aria-label": label };
  return svg("svg", { class: className, viewBox: `0 0 ${width} ${height}`, ...naming }, ...children);
}

function through(points: readonly (readonly [number, number])[]): string {
  return points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L");
}

export function lossCurve({ curve, marks }: Run): SVGElement | null {
  if (curve.length < 2) return null;
  const [width, height] = [140, 22];
  const losses = curve.map(([, loss]) => loss);
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  const [first, last] = [curve[0][0], curve[curve.length - 1][0]];
  const x = (iteration: number) => 2 + ((width - 4) * (Math.min(iteration, last) - first)) / (last - first || 1);
  const y = (loss: number) => height - 3 - ((height - 6) * (loss - low)) / (high - low || 1);
  const ticks = marks
    .filter(([iteration]) => iteration >= first)
    .map(([iteration, label]) =>
      svg("path", { class: "ew-mark", d: `M${x(iteration).toFixed(1)} 1V${height - 1}` }, svg("title", {}, label)),
    );
  const line = svg("path", { class: "ew-line", d: `M${through(curve.map(([at, loss]) => [x(at), y(loss)]))}` });
  return chart("ew-loss", width, height, "Loss curve", ...ticks, line);
}

/** The axis of ranks is logarithmic and ends at `ranks` whatever the perplexity, or the widening would not show. */
export function weightsByRank({ weights, symbol }: Neighborhood, ranks: number): SVGElement {
  const [width, height, top, floor] = [200, 132, 18, 104];
  const greatest = weights.reduce((a, b) => Math.max(a, b), 0) || 1;
  const x = (rank: number) => (width * Math.log(rank + 1)) / Math.log(Math.max(ranks, weights.length) + 1);
  const steps = through(
    weights.flatMap((weight, rank) => {
      const y = floor - ((floor - top) * weight) / greatest;
      return [[x(rank), y] as const, [x(rank + 1), y] as const];
    }),
  );
  const ticks = [1, 10, 100, 1000]
    .filter((rank) => x(rank) < width - 6)
    .map((rank) => svg("text", { x: (x(rank - 1) + x(rank)) / 2, y: floor + 12, "text-anchor": "middle" }, `${rank}`));
  return chart(
    "ew-weights",
    width,
    height,
    `${symbol} of ${weights.length} neighbours by rank`,
    weights.length > 0 && svg("path", { class: "ew-area", d: `M0 ${floor}L${steps}V${floor}z` }),
    weights.length > 0 && svg("path", { class: "ew-line", d: `M${steps}` }),
    svg("path", { class: "ew-axis", d: `M0 ${floor}H${width}` }),
    svg("text", { x: 0, y: 10 }, `${symbol}, at most ${formatNumber(greatest, 2)}`),
    svg("text", { x: width / 2, y: height - 2, "text-anchor": "middle" }, "rank of neighbour j"),
    ...ticks,
  );
}

/** Each is scaled to its own peak, since a gene that the rest never express would flatten the selection's. */
export function histograms({ selected = [], rest = [] }: Difference): SVGElement {
  const [width, height] = [64, 18];
  const area = (className: string, shares: number[]) => {
    const peak = Math.max(...shares) || 1;
    const tops = shares.map(
      (share, bin) => [((bin + 0.5) * width) / shares.length, height - ((height - 1) * share) / peak] as const,
    );
    return svg("path", { class: className, d: `M${through([[0, height], ...tops, [width, height]])}z` });
  };
  return chart("ew-histograms", width, height, null, area("ew-rest", rest), area("ew-chosen", selected));
}
