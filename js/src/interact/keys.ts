import { rectangle } from "../geometry/pick";
import type { Stage } from "../render/stage";
import { combineFor } from "../state/mask";
import type { Store } from "../state/store";
import type { Pointer } from "./pointer";
import { selectInside, selectNearest } from "./select";

const PAN_PIXELS = 40;
const ZOOM_FACTOR = 1.4;

export const KEYS_HELP =
  "Drag to lasso; Shift adds and Alt subtracts. Arrow keys pan, plus and minus zoom, 0 resets the view. " +
  "Enter selects the point nearest the centre, A selects all in view, Escape clears.";

export function listenToKeys(store: Store, stage: Stage, pointer: Pointer, root: HTMLElement): void {
  const actions: Record<string, (event: KeyboardEvent) => unknown> = {
    arrowleft: () => stage.pan(PAN_PIXELS, 0),
    arrowright: () => stage.pan(-PAN_PIXELS, 0),
    arrowup: () => stage.pan(0, PAN_PIXELS),
    arrowdown: () => stage.pan(0, -PAN_PIXELS),
    "+": () => stage.zoom(ZOOM_FACTOR),
    "=": () => stage.zoom(ZOOM_FACTOR),
    "-": () => stage.zoom(1 / ZOOM_FACTOR),
    "0": () => stage.reset(),
    enter: (event) => selectNearest(store, stage, stage.centre, combineFor(event), Infinity),
    a: (event) =>
      selectInside(store, stage, rectangle([0, 0], [stage.size.width, stage.size.height]), combineFor(event)),
    l: () => (store.tool.value = "lasso"),
    b: () => (store.tool.value = "box"),
    p: () => (store.tool.value = "pan"),
    "/": () => (store.popover.value = "search"),
    " ": () => store.connected.peek() && store.command({ type: store.underWay.peek() ? "pause" : "resume" }),
  };

  stage.canvas.addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    action(event);
  });

  // Escape undoes one thing at a time, the most recent first.
  root.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    if (pointer.cancel()) return;
    if (store.popover.peek()) store.popover.value = null;
    else store.clearSelection();
  });
}
