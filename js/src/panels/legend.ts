import { computed, signal } from "@preact/signals-core";
import { iconButton } from "../controls/controls";
import { type Child, clipped, div, h, liveText, shownWhen, span, swatch } from "../controls/dom";
import { arrowList } from "../controls/lists";
import { SLICE_MARK, SLICE_NOTE } from "../protocol/generated";
import { formatCount } from "../state/format";
import { type Entry, legendEntries } from "../state/legend";
import { combineFor } from "../state/mask";
import type { Store } from "../state/store";
import { groupEditor, makeGroups } from "./groups";
import { colorBar } from "./histogram";

const FILTER_FROM = 16;
const MOST_ENTRIES = 1000;
const BATCH_MARK = "◐";
const BATCH_HELP = "Such a cluster may be an artefact of its batch. Batch, in the Data popover, takes that effect out.";
const SLICE_HELP =
  "No gap in the data sets such a cluster apart from those next to it. A lower resolution may join them.";

export function entryParts(store: Store, { color, label, count, slice, batch }: Omit<Entry, "holds">): Child[] {
  // The names of clusters, and of the groups kept from them, often differ only at the end.
  const wraps = ["map_cluster", "map_group"].includes(store.colorSource.value ?? "");
  return [
    swatch(color),
    wraps ? h("span", { class: "ew-wrapped", title: label }, label.replaceAll(" = ", "\u00a0= ")) : clipped(label),
    slice && h("span", { class: "ew-quiet", role: "img", "aria-label": "slice of a continuum" }, SLICE_MARK),
    batch &&
      h("span", { class: "ew-quiet", role: "img", "aria-label": `almost all ${batch}`, title: batch }, BATCH_MARK),
    span("ew-count", formatCount(count)),
  ];
}

/** An invisible colour input, laid over the swatch. */
function colorInput(store: Store, { label, color }: Entry): HTMLElement {
  const input: HTMLInputElement = h("input", {
    type: "color",
    value: color,
    title: "Change the colour",
    "aria-label": `Colour of ${label}`,
    onchange: () => store.command({ type: "swatch", label, color: input.value }),
  });
  return input;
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

  const editor = groupEditor(store);

  function entryButton(entry: Entry): HTMLElement {
    const separation = store.traits._colors.value.separation?.[entry.code ?? -1];
    return h(
      "button",
      {
        type: "button",
        class: "ew-entry",
        title: separation !== undefined && `Separation ${separation.toFixed(2)}`,
        onpointerenter: () => (store.ui.highlighted.value = store.rowsWhere(entry.holds)),
        onpointerleave: () => (store.ui.highlighted.value = null),
        onclick: (event: MouseEvent) => {
          store.ui.highlighted.value = null;
          store.select(store.rowsWhere(entry.holds), combineFor(event));
          // The legend stays, so that another entry can be added.
          store.ui.panel.value = "colour";
        },
      },
      ...entryParts(store, entry),
    );
  }

  function item(entry: Entry): HTMLElement {
    const name = entry.label;
    if (entry.code === undefined || !store.connected.value) return div("ew-item", entryButton(entry));
    const source = store.colorSource.value;
    const keep = () => makeGroups(store, { type: "keep_clusters", name });
    const actions = [
      ...(source === "map_group" ? editor.buttons(name) : []),
      ...(source === "map_cluster"
        ? [editor.renameButton(name), iconButton("plus", `Keep ${name} as a group`, keep, "Keep as a group")]
        : []),
    ];
    return (
      (source !== null && editor.form(name, source === "map_cluster")) ||
      div(
        "ew-item",
        entryButton(entry),
        actions.length > 0 && div("ew-item-actions", ...actions),
        colorInput(store, entry),
      )
    );
  }

  const list = h("div", { class: "ew-entries", role: "group", "aria-label": "Legend" });
  const refill = arrowList(list);
  store.watch(() => {
    const coloring = store.coloring.value;
    store.ui.highlighted.value = null;
    // Until the first clusters are known, every row is without one.
    const awaited = store.colorSource.value === "map_cluster" && present.value.every(({ code }) => code === undefined);
    if (awaited) return refill();
    const text = present.value.length >= FILTER_FROM ? wanted.value : "";
    const entries = present.value.filter(({ label }) => label.toLowerCase().includes(text));
    refill(
      coloring.kind !== "none" && coloring.kind !== "categories" && colorBar(store, coloring),
      ...entries.slice(0, MOST_ENTRIES).map(item),
      entries.length > MOST_ENTRIES &&
        div("ew-note", `${formatCount(entries.length - MOST_ENTRIES)} more: type to filter`),
      entries.length === 0 && text !== "" && div("ew-note", "No category matches"),
    );
  });
  return div(
    "ew-legend",
    shownWhen(store, () => present.value.length >= FILTER_FROM, filter),
    list,
    liveText(store, div("ew-note"), () => store.traits._colors.value.note),
    shownWhen(
      store,
      () => present.value.some(({ slice }) => slice),
      h("div", { class: "ew-note", title: SLICE_HELP }, SLICE_NOTE),
    ),
    shownWhen(
      store,
      () => present.value.some(({ batch }) => batch),
      h("div", { class: "ew-note", title: BATCH_HELP }, `${BATCH_MARK} almost all of one batch`),
    ),
  );
}
