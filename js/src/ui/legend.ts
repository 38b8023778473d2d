import { computed, signal } from "@preact/signals-core";
import { type Categories, categoryCounts, type Ramp } from "../state/coloring";
import { formatCount, formatOnRamp } from "../state/format";
import { combineFor, has, type Mask } from "../state/mask";
import type { Store } from "../state/store";
import { clipped, div, fill, h, shownWhen, span, swatch } from "./dom";

const FILTER_FROM = 16;
const MOST_ENTRIES = 1000;

export function entryParts({ palette, labels }: Categories, code: number, count: number): HTMLElement[] {
  return [swatch(palette[code]), clipped(labels[code]), span("ew-count", formatCount(count))];
}

function colorBar(ramp: Ramp, onMap: Mask): HTMLElement {
  const [low, high] = ramp.domain.map((end) => formatOnRamp(ramp, end));
  const bar = h("div", { class: "ew-ramp", role: "img", "aria-label": `Colour bar from ${low} to ${high}` });
  bar.style.background = `linear-gradient(to right, ${ramp.palette.join()})`;
  const middle = ramp.kind === "numbers" && low !== high && formatOnRamp(ramp, (ramp.domain[0] + ramp.domain[1]) / 2);
  const gaps = ramp.values.some((value, row) => Number.isNaN(value) && has(onMap, row));
  return div(
    "ew-colorbar",
    bar,
    div("ew-ticks", span("", low), middle && span("", middle), span("", high)),
    gaps && div("ew-entry", swatch(ramp.missing), clipped("(missing)")),
  );
}

/** The list is one stop for Tab however long it is, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const from = event.target as HTMLElement;
  const to = { ArrowDown: from.nextElementSibling, ArrowUp: from.previousElementSibling }[event.key];
  if (!(to instanceof HTMLButtonElement)) return;
  event.preventDefault();
  from.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}

export function legend(store: Store): HTMLElement {
  const wanted = signal("");
  const counts = computed(() => {
    const coloring = store.coloring.value;
    return coloring.kind === "categories" ? categoryCounts(coloring, store.onMap.value) : new Uint32Array();
  });
  const present = computed(() => [...counts.value.keys()].filter((code) => counts.value[code] > 0));
  const filter: HTMLInputElement = h("input", {
    type: "search",
    "aria-label": "Filter the legend",
    oninput: () => (wanted.value = filter.value.toLowerCase()),
  });
  store.watch(() => (filter.placeholder = `Filter ${formatCount(present.value.length)} categories`));
  store.on([computed(() => store.coloring.value.name)], () => (wanted.value = filter.value = ""));

  const highlight = (code: number | null) => () => (store.hoveredCategory.value = code);
  const entry = (coloring: Categories, code: number, i: number) =>
    h(
      "button",
      {
        type: "button",
        class: "ew-entry",
        tabindex: i === 0 ? 0 : -1,
        onpointerenter: highlight(code),
        onpointerleave: highlight(null),
        onclick: (event: MouseEvent) => {
          store.hoveredCategory.value = null;
          store.select(store.category(code), combineFor(event));
          // The legend stays, so that another category can be added.
          store.panel.value = "colour";
        },
      },
      ...entryParts(coloring, code, counts.value[code]),
    );

  const list = h("div", { class: "ew-entries", role: "group", "aria-label": "Legend", onkeydown: moveFocus });
  store.watch(() => {
    const coloring = store.coloring.value;
    store.hoveredCategory.value = null;
    if (coloring.kind !== "categories")
      return fill(list, coloring.kind !== "none" && colorBar(coloring, store.onMap.value));
    const text = present.value.length >= FILTER_FROM ? wanted.value : "";
    const codes = present.value.filter((code) => coloring.labels[code].toLowerCase().includes(text));
    fill(
      list,
      ...codes.slice(0, MOST_ENTRIES).map((code, i) => entry(coloring, code, i)),
      codes.length > MOST_ENTRIES && div("ew-note", `${formatCount(codes.length - MOST_ENTRIES)} more: type to filter`),
      codes.length === 0 && text !== "" && div("ew-note", "No category matches"),
    );
  });
  return div(
    "ew-legend",
    shownWhen(store, () => present.value.length >= FILTER_FROM, filter),
    list,
  );
}
