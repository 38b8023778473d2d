/** What a selection holds, what sets it apart, and what can be done with it. */
import { computed, signal } from "@preact/signals-core";
import {
  button,
  dimmedWhen,
  iconButton,
  kernelControls,
  nameForm,
  refusedWhen,
  repeatable,
} from "../controls/controls";
import { type Child, clipped, div, fill, h, liveText, shownWhen, span, thumbnail } from "../controls/dom";
import { COMMAND_KEY } from "../controls/platform";
import type { PreviewRow } from "../protocol/wire";
import { meanValue } from "../state/coloring";
import { formatCount, formatOnRamp, plural } from "../state/format";
import { legendEntries } from "../state/legend";
import type { Store } from "../state/store";
import { drawerOpener } from "./drawer";
import { explanation } from "./explanation";
import { makeGroups } from "./groups";
import { colorBar } from "./histogram";
import { entryParts } from "./legend";

const FIRST_CATEGORIES = 4;
const MOST_CATEGORIES = 300;

function makeUp(store: Store): HTMLElement {
  const element = div("ew-entries ew-make-up");
  const expanded = signal(false);
  store.on([store.selection], () => (expanded.value = false));
  store.watch(() => {
    const coloring = store.coloring.value;
    const selection = store.selection.value;
    if (store.selected.value < 2 || coloring.kind === "none") return fill(element);
    if (coloring.kind !== "categories") {
      const mean = (label: string, among: typeof selection) =>
        div("ew-entry", clipped(label), span("ew-count", formatOnRamp(coloring, meanValue(coloring, among))));
      const means = [mean(`Mean ${coloring.name}`, selection), mean("Whole map", store.onMap.value)];
      return fill(element, colorBar(store, coloring), ...means);
    }
    const entries = legendEntries(coloring, selection).sort((a, b) => b.count - a.count);
    const shown = entries.slice(0, expanded.value ? MOST_CATEGORIES : FIRST_CATEGORIES);
    const more = `${formatCount(entries.length - shown.length)} more`;
    fill(
      element,
      ...shown.map((entry) => div("ew-entry", ...entryParts(store, { ...entry, slice: false }))),
      entries.length > shown.length &&
        (expanded.value ? div("ew-note", more) : button(more, () => (expanded.value = true), "ew-link")),
    );
  });
  const heading = div(
    "ew-heading",
    liveText(store, span("ew-clipped"), () => store.coloring.value.name),
  );
  return shownWhen(
    store,
    () => store.selected.value > 1 && store.coloring.value.kind !== "none",
    div("ew-section ew-key", heading, element),
  );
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
  const clear = button("Clear", () => store.clearSelection());
  const element = div(
    "ew-actions",
    store.backend.live && drillOrName(store),
    div(
      "ew-buttons",
      dimmedWhen(store, () => !store.anySelected.value, clear),
      historyButton(store, "undo", "Undo", `${COMMAND_KEY}+Z`),
      historyButton(store, "redo", "Redo", `Shift+${COMMAND_KEY}+Z`),
    ),
  );
  const hasHistory = () => Object.values(store.traits._scene.value.history).some(Boolean);
  return shownWhen(store, () => store.anySelected.value || hasHistory(), element);
}

function drillOrName(store: Store): HTMLElement {
  const element = kernelControls(store, "");
  const name = button("Name…", () => {
    // A row that is open in the panel is what the user sees, whatever else is selected.
    const row = store.ui.panel.value === "row" ? store.ui.inspectedRow.value : null;
    const subject = row === null ? `the ${plural(store.selected.value, "selected row")}` : `1 row (Row ${row})`;
    fill(
      element,
      div("ew-note ew-naming", `Name ${subject}`),
      nameForm("Group name", "", (chosen) => finishNaming(chosen, row)),
    );
  });
  const drill = button("Drill down", () => store.command({ type: "drill_down" }), "ew-button ew-primary");
  refusedWhen(store, () => store.noFeatures.value ?? store.traits._scene.value.disabled.drill_down, drill);
  const buttons = div(
    "ew-buttons",
    shownWhen(store, () => store.selected.value > 1, drill),
    name,
  );

  async function finishNaming(chosen: string | null, row: number | null): Promise<void> {
    fill(element, buttons);
    name.focus({ preventScroll: true });
    if (chosen === null) return;
    // The list of groups is under the legend.
    if (await makeGroups(store, { type: "name_selection", name: chosen, row })) store.ui.panel.value = "colour";
  }

  store.on([store.selection, store.ui.inspectedRow], () => buttons.isConnected || fill(element, buttons));
  return shownWhen(store, () => store.selected.value > 0, element);
}

export function selectionSummary(store: Store): HTMLElement {
  const wanted = () => store.selected.value > 1 && store.ui.panel.value === "selection";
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
    div(
      "ew-selection-head",
      total,
      drawerOpener(
        store,
        button("Table", () => {}, "ew-link"),
      ),
    ),
    // The list comes before the colours' key, whose height changes with each click on the list.
    explanation(store, wanted),
    makeUp(store),
    preview(store, wanted),
  );
}
