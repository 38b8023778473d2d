/** What a selection holds, what sets it apart, and what can be done with it. */
import { computed, signal } from "@preact/signals-core";
import { categoryCounts, meanValue } from "../state/coloring";
import { formatCount, formatOnRamp, plural } from "../state/format";
import type { Store } from "../state/store";
import type { Difference, PreviewRow } from "../state/wire";
import { histograms } from "./charts";
import { button, dimmedWhen, iconButton, kernelControls, nameForm, repeatable } from "./controls";
import { type Child, clipped, div, fill, h, liveText, shownWhen, span, thumbnail } from "./dom";
import { entryParts } from "./legend";

const FIRST_CATEGORIES = 4;
const MOST_CATEGORIES = 300;

function makeUp(store: Store): HTMLElement {
  const element = div("ew-entries ew-make-up");
  const expanded = signal(false);
  store.on([store.selection], () => (expanded.value = false));
  store.watch(() => {
    if (store.selected.value === 0) return fill(element);
    const coloring = store.coloring.value;
    const selection = store.selection.value;
    if (coloring.kind === "none") return fill(element);
    if (coloring.kind !== "categories") {
      const mean = (label: string, among: typeof selection) =>
        div("ew-entry", clipped(label), span("ew-count", formatOnRamp(coloring, meanValue(coloring, among))));
      return fill(element, mean(`Mean ${coloring.name}`, selection), mean("Whole map", store.onMap.value));
    }
    const counts = categoryCounts(coloring, selection);
    const codes = [...counts.keys()].filter((code) => counts[code] > 0).sort((a, b) => counts[b] - counts[a]);
    const shown = codes.slice(0, expanded.value ? MOST_CATEGORIES : FIRST_CATEGORIES);
    const more = `${formatCount(codes.length - shown.length)} more`;
    fill(
      element,
      ...shown.map((code) =>
        div(
          "ew-entry",
          ...entryParts({ label: coloring.labels[code], color: coloring.palette[code], count: counts[code] }),
        ),
      ),
      codes.length > shown.length &&
        (expanded.value ? div("ew-note", more) : button(more, () => (expanded.value = true), "ew-link")),
    );
  });
  return element;
}

function difference(store: Store, feature: Difference): HTMLElement {
  const higher = feature.auc >= 0.5;
  const summary = `${feature.name}: ${higher ? "higher" : "lower"} in the selection, AUC ${feature.auc.toFixed(2)}`;
  return h(
    "button",
    {
      type: "button",
      class: "ew-entry",
      title: `${summary}. Click to colour by it.`,
      "aria-label": summary,
      onclick: () => store.command({ type: "color", key: feature.key }),
    },
    span("ew-arrow", higher ? "↑" : "↓"),
    span("ew-clipped", feature.name),
    histograms(feature),
    span("ew-count", feature.auc.toFixed(2)),
  );
}

function explanation(store: Store, wanted: () => boolean): HTMLElement {
  const asked = computed(() => wanted() && store.backend.live);
  const answer = store.query(() => (asked.value ? { type: "explain", versus: null } : null), {
    afresh: [store.selection, store.mapped, store.dataVersion],
  });
  const list = kernelControls(store, "ew-entries");
  store.watch(() => {
    const features = answer.value?.value?.features;
    if (!features) return fill(list, div("ew-note", answer.value?.error ?? "Comparing…"));
    fill(list, ...features.map((feature) => difference(store, feature)));
  });
  const heading = div("ew-heading", "What sets them apart", span("ew-unit", "AUC"));
  return shownWhen(store, () => asked.value, div("ew-section ew-explanation", heading, list));
}

function previewRows(rows: PreviewRow[]): Child[] {
  if (rows.some(({ image }) => image)) {
    const cell = ({ label, text, image }: PreviewRow) =>
      h("div", { title: `${label} ${text}` }, thumbnail(image, `Picture of ${label}`));
    return [div("ew-pictures", ...rows.map(cell))];
  }
  return rows.map(({ label, text }) => div("ew-preview-row", span("ew-row-number", label), clipped(text)));
}

function preview(store: Store, wanted: () => boolean): HTMLElement {
  const asked = computed(wanted);
  const answer = store.query(() => (asked.value ? { type: "preview" } : null), {
    afresh: [store.selection, store.dataVersion],
  });
  const element = div("ew-section ew-preview");
  store.watch(() => {
    const rows = answer.value?.value?.rows ?? [];
    element.hidden = rows.length === 0;
    const all = rows.length === store.selected.value;
    fill(element, div("ew-heading", all ? plural(rows.length, "row") : "First rows"), ...previewRows(rows));
  });
  return element;
}

function historyButton(store: Store, type: "undo" | "redo", label: string, keys: string): HTMLElement {
  const subject = () => store.traits._scene.value.history[type];
  const element = repeatable(iconButton(type, label, () => store.command({ type })));
  store.watch(() => (element.title = `${[label, subject()].join(" ").trim()} (${keys})`));
  return dimmedWhen(store, () => subject() === null || (store.backend.live && !store.connected.value), element);
}

/** Clear, Undo and Redo have the last line to themselves, where they stay put as the selection comes and goes. */
export function selectionActions(store: Store): HTMLElement {
  const command = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl+";
  const clear = button("Clear", () => store.clearSelection());
  const element = div(
    "ew-actions",
    store.backend.live && drillOrName(store),
    div(
      "ew-buttons",
      dimmedWhen(store, () => !store.anySelected.value, clear),
      historyButton(store, "undo", "Undo", `${command}Z`),
      historyButton(store, "redo", "Redo", `Shift+${command}Z`),
    ),
  );
  const hasHistory = () => Object.values(store.traits._scene.value.history).some(Boolean);
  return shownWhen(store, () => store.anySelected.value || hasHistory(), element);
}

function drillOrName(store: Store): HTMLElement {
  const element = kernelControls(store, "");
  const name = button("Name…", () => fill(element, nameForm("Group name", "", finishNaming)));
  const drill = button("Drill down", () => store.command({ type: "drill_down" }), "ew-button ew-primary");
  const buttons = div(
    "ew-buttons",
    shownWhen(store, () => store.selected.value > 1, drill),
    name,
  );

  async function finishNaming(chosen: string | null): Promise<void> {
    fill(element, buttons);
    name.focus({ preventScroll: true });
    if (chosen === null) return;
    // The list of groups is under the legend.
    if ((await store.command({ type: "name_selection", name: chosen })) !== undefined) store.panel.value = "colour";
  }

  store.on([store.selection], () => buttons.isConnected || fill(element, buttons));
  return shownWhen(store, () => store.selected.value > 0, element);
}

export function selectionSummary(store: Store): HTMLElement {
  const wanted = () => store.selected.value > 1 && store.panel.value === "selection";
  const offMap = store.selectedOffMap;
  const total = div(
    "ew-total",
    liveText(store, h("strong"), () => formatCount(store.selected.value)),
    " ",
    liveText(store, span("ew-quiet"), () =>
      offMap.value > 0 ? `on the map, ${formatCount(offMap.value)} off it` : `of ${plural(store.mapped.value, "row")}`,
    ),
  );
  return div(
    "ew-contents",
    shownWhen(store, () => store.selected.value > 1 || offMap.value > 0, div("ew-section", total, makeUp(store))),
    explanation(store, wanted),
    preview(store, wanted),
  );
}
