/** The side panel: the legend, or else the selection or the neighbourhood that the user just asked for. */
import { computed, type ReadonlySignal } from "@preact/signals-core";
import { button, choice, pressedWhen } from "../controls/controls";
import { div, h, liveText, shownWhen } from "../controls/dom";
import type { Store } from "../state/store";
import { aboveLegend, belowLegend, placedKey } from "./around-legend";
import { groups } from "./groups";
import { legend } from "./legend";
import { lens } from "./lens";
import { colorPicker } from "./picker";
import { selectionActions, selectionSummary } from "./selection";

type Page = Store["ui"]["panel"]["value"];

/** A stand-alone page offers the colourings that its author chose. */
function pageColor(store: Store): HTMLElement {
  const { _colorings, _coloring } = store.traits;
  if (_colorings.peek().length === 0) return div("ew-fixed-name", store.coloring.peek().name ?? "None");
  const { input } = choice(store, {
    label: "Colour by",
    options: () => _colorings.value.map((name, place) => [String(place), name]),
    value: () => String(_coloring.value),
    set: (place) => store.set("_coloring", Number(place)),
  });
  return div("ew-picker", input.parentElement);
}

/** `legends` stands in for the choice of colour and its legend. */
export function panel(store: Store, legends?: HTMLElement): HTMLElement {
  const hasRow = () => store.lensRow.value !== null;
  const hasSelection = () => store.selected.value > 1 || store.selectedOffMap.value > 0;
  const fitting = computed<Page>(() => {
    // Maps with legends of their own cannot be read without them, so those stay until the user turns to another tab.
    if (legends) return "colour";
    if (store.ui.inspectedRow.value === null && hasSelection()) return "selection";
    return hasRow() ? "row" : "colour";
  });
  // The whole selection, since selected rows that only join or leave the map are no reason to turn the page.
  store.on([store.wholeSelection, store.lensRow, fitting], () => (store.ui.panel.value = fitting.value));

  const tab = (page: Page, text: () => string | false) => {
    const element = button("", () => (store.ui.panel.value = page), "ew-tab");
    return liveText(
      store,
      pressedWhen(store, () => store.ui.panel.value === page, element),
      text,
    );
  };
  const only = (page: Page, element: HTMLElement) => shownWhen(store, () => store.ui.panel.value === page, element);
  const colour = legends
    ? [legends]
    : [
        (store.backend.live ? colorPicker : pageColor)(store),
        ...aboveLegend(store),
        legend(store),
        ...belowLegend(store),
      ];
  const scroller = (label: string, subject: ReadonlySignal<unknown>, content: HTMLElement) => {
    const element = h("div", { class: "ew-scroller", tabindex: 0, role: "group", "aria-label": label }, content);
    store.on([subject], () => (element.scrollTop = 0));
    return element;
  };
  return div(
    "ew-panel",
    div(
      "ew-tabs",
      tab("colour", () => "Colour by"),
      tab("selection", () => hasSelection() && "Selection"),
      tab("row", () => hasRow() && (store.backend.live && !store.noFeatures.value ? "Neighbours" : "Row")),
    ),
    only("colour", div("ew-page", ...colour, groups(store), placedKey(store))),
    only("selection", scroller("Selection details", store.selection, selectionSummary(store))),
    only("row", scroller("Row details", store.lensRow, lens(store))),
    selectionActions(store),
  );
}
