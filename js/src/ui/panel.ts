/** The side panel: the legend, or else the selection or the neighbourhood that the user just asked for. */
import type { Store } from "../state/store";
import { button, choice, pressedWhen } from "./controls";
import { div, h, liveText, shownWhen } from "./dom";
import { groups } from "./groups";
import { legend } from "./legend";
import { lens } from "./lens";
import { colorPicker } from "./picker";
import { selectionActions, selectionSummary } from "./selection";

type Page = Store["panel"]["value"];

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
  const hasFocus = () => store.anySelected.value || store.lensRow.value !== null;
  store.on([store.selection, store.lensRow], () => (store.panel.value = hasFocus() ? "selection" : "colour"));

  const tab = (page: Page, text: () => string | false) => {
    const element = button("", () => (store.panel.value = page), "ew-tab");
    return liveText(
      store,
      pressedWhen(store, () => store.panel.value === page, element),
      text,
    );
  };
  const only = (page: Page, element: HTMLElement) => shownWhen(store, () => store.panel.value === page, element);
  const colour = legends ? [legends] : [(store.backend.live ? colorPicker : pageColor)(store), legend(store)];
  const scroller = h(
    "div",
    { class: "ew-scroller", tabindex: 0, role: "group", "aria-label": "Selection details" },
    lens(store),
    selectionSummary(store),
  );
  store.on([store.selection], () => (scroller.scrollTop = 0));
  return div(
    "ew-panel",
    div(
      "ew-tabs",
      tab("colour", () => "Colour by"),
      tab(
        "selection",
        () => hasFocus() && (store.lensRow.value !== null && store.backend.live ? "Neighbours" : "Selection"),
      ),
    ),
    only("colour", div("ew-page", ...colour, groups(store))),
    only("selection", scroller),
    selectionActions(store),
  );
}
