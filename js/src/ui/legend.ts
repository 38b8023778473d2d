import { computed, signal } from "@preact/signals-core";
import type { Ramp } from "../state/coloring";
import { formatCount, formatOnRamp } from "../state/format";
import { barEnds, type Entry, legendEntries } from "../state/legend";
import { combineFor } from "../state/mask";
import type { Store } from "../state/store";
import { clipped, div, fill, h, shownWhen, span, swatch } from "./dom";

const FILTER_FROM = 16;
const MOST_ENTRIES = 1000;

export function entryParts({ color, label, count }: Omit<Entry, "holds">): HTMLElement[] {
  return [swatch(color), clipped(label), span("ew-count", formatCount(count))];
}

function colorBar(ramp: Ramp): HTMLElement | null {
  const ends = barEnds(ramp);
  if (!ends) return null;
  const [low, high] = ends.map((end) => formatOnRamp(ramp, end));
  const bar = h("div", { class: "ew-ramp", role: "img", "aria-label": `Colour bar from ${low} to ${high}` });
  bar.style.background = `linear-gradient(to right, ${ramp.palette.join()})`;
  const middle = ramp.kind === "numbers" && formatOnRamp(ramp, (ends[0] + ends[1]) / 2);
  return div("ew-colorbar", bar, div("ew-ticks", span("", low), middle && span("", middle), span("", high)));
}

/** The list is one stop for Tab however long it is, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const from = event.target as HTMLElement;
  const to = { ArrowDown: from.nextElementSibling, ArrowUp: from.previousElementSibling }[event.key];
  if (to !== undefined) event.preventDefault();
  if (!(to instanceof HTMLButtonElement)) return;
  from.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}

export function legend(store: Store): HTMLElement {
  const wanted = signal("");
  const present = computed(() => legendEntries(store.coloring.value, store.onMap.value));
  const clearFilter = () => (wanted.value = filter.value = "");
  const filter: HTMLInputElement = h("input", {
    type: "search",
    "aria-label": "Filter the legend",
    oninput: () => (wanted.value = filter.value.toLowerCase()),
    onkeydown: ({ key }: KeyboardEvent) => key === "Escape" && clearFilter(),
  });
  store.watch(() => (filter.placeholder = `Filter ${formatCount(present.value.length)} categories`));
  store.on([computed(() => store.coloring.value.name)], clearFilter);

  const entryButton = (entry: Entry, i: number) =>
    h(
      "button",
      {
        type: "button",
        class: "ew-entry",
        tabindex: i === 0 ? 0 : -1,
        onpointerenter: () => (store.highlighted.value = store.rowsWhere(entry.holds)),
        onpointerleave: () => (store.highlighted.value = null),
        onclick: (event: MouseEvent) => {
          store.highlighted.value = null;
          store.select(store.rowsWhere(entry.holds), combineFor(event));
          // The legend stays, so that another entry can be added.
          store.panel.value = "colour";
        },
      },
      ...entryParts(entry),
    );

  const list = h("div", { class: "ew-entries", role: "group", "aria-label": "Legend", onkeydown: moveFocus });
  store.watch(() => {
    const coloring = store.coloring.value;
    store.highlighted.value = null;
    const text = present.value.length >= FILTER_FROM ? wanted.value : "";
    const entries = present.value.filter(({ label }) => label.toLowerCase().includes(text));
    fill(
      list,
      coloring.kind !== "none" && coloring.kind !== "categories" && colorBar(coloring),
      ...entries.slice(0, MOST_ENTRIES).map(entryButton),
      entries.length > MOST_ENTRIES &&
        div("ew-note", `${formatCount(entries.length - MOST_ENTRIES)} more: type to filter`),
      entries.length === 0 && text !== "" && div("ew-note", "No category matches"),
    );
  });
  return div(
    "ew-legend",
    shownWhen(store, () => present.value.length >= FILTER_FROM, filter),
    list,
  );
}
