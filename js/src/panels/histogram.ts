/** The colour bar, under a histogram of all rows and of the selection. A drag on it selects a range. */
import { div, h, span, svg } from "../controls/dom";
import { clamp } from "../map/geometry/camera";
import type { Ramp } from "../state/coloring";
import { formatOnRamp } from "../state/format";
import { barEnds, binCounts, rangeTest } from "../state/legend";
import { combineFor, type Mask } from "../state/mask";
import type { Store } from "../state/store";

const HEIGHT = 40;
const SHORTEST_DRAG = 0.01;

function bars(className: string, counts: readonly number[], tallest: number): SVGElement {
  // A bin with any row in it must show.
  const tops = counts.map((count, bin) => `V${count && -Math.max(1, (HEIGHT * count) / tallest)}H${bin + 1}`);
  return svg("path", { class: className, d: `M0 0${tops.join("")}V0z` });
}

function brush(store: Store, ramp: Ramp, [low, high]: [number, number], area: HTMLElement, ticks: HTMLElement): void {
  const band = div("ew-band");
  const labels = [...ticks.childNodes];
  let from: number | null = null;

  function shareAt({ clientX }: PointerEvent): number {
    const { left, width } = area.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1);
  }

  function follow(event: PointerEvent): Mask | null {
    if (from === null) return null;
    const [start, end] = [from, shareAt(event)].sort((a, b) => a - b);
    if (end - start < SHORTEST_DRAG) return null;
    band.style.cssText = `left: ${100 * start}%; right: ${100 - 100 * end}%`;
    area.append(band);
    ticks.replaceChildren(...[start, end].map((share) => span("", formatOnRamp(ramp, low + share * (high - low)))));
    return store.rowsWhere(rangeTest(ramp, start, end));
  }

  function end(): void {
    from = store.ui.highlighted.value = null;
    band.remove();
    ticks.replaceChildren(...labels);
  }

  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    area.setPointerCapture(event.pointerId);
    from = shareAt(event);
  });
  area.addEventListener("pointermove", (event) => {
    if (from !== null) store.ui.highlighted.value = follow(event);
  });
  area.addEventListener("pointercancel", end);
  area.addEventListener("pointerup", (event) => {
    const [rows, page] = [follow(event), store.ui.panel.value];
    end();
    if (rows) store.select(rows, combineFor(event));
    // The bar stays, so that the range can be drawn again.
    store.ui.panel.value = page;
  });
}

/** It reads the selection, so whatever draws it follows that. */
export function colorBar(store: Store, ramp: Ramp): HTMLElement | null {
  const ends = barEnds(ramp);
  if (!ends) return null;
  const [low, high] = ends.map((end) => formatOnRamp(ramp, end));
  const bar = h("div", { class: "ew-ramp", role: "img", "aria-label": `Colour bar from ${low} to ${high}` });
  bar.style.background = `linear-gradient(to right, ${ramp.palette.join()})`;
  const middle = ramp.kind === "numbers" && formatOnRamp(ramp, (ends[0] + ends[1]) / 2);
  const ticks = div("ew-ticks", span("", low), middle && span("", middle), span("", high));
  const [all, chosen] = [store.onMap.value, store.selection.value].map((rows) => binCounts(ramp, rows));
  const tallest = Math.max(...all);
  const chart = svg(
    "svg",
    { viewBox: `0 ${-HEIGHT} ${all.length} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    bars("ew-rest", all, tallest),
    bars("ew-chosen", chosen, tallest),
  );
  const area = h("div", { class: "ew-brushable", title: "Drag to select a range" }, chart, bar);
  brush(store, ramp, ends, area, ticks);
  return div("ew-colorbar", area, ticks);
}
