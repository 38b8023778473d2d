import { COMBINING_HELP, keyName } from "../../controls/platform";
import { combineFor } from "../../state/mask";
import type { Store } from "../../state/store";
import { rectangle } from "../geometry/pick";
import type { Stage } from "../render/stage";
import type { Pointer } from "./pointer";
import { selectInside, selectNearest, toggleNearest } from "./select";

type Actions = Record<string, (event: KeyboardEvent) => unknown>;
type Keystroke = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

const PAN_PIXELS = 40;
const ZOOM_FACTOR = 1.4;
const FIELDS = "select, [type=text], [type=search]";
/** With Ctrl or ⌘, a notebook takes these to select, merge or restore cells. */
const CELL_LETTERS = "amyz";

export const KEYS_HELP =
  `Drag to lasso. ${COMBINING_HELP} Arrow keys pan, plus and minus zoom, 0 resets the view. ` +
  "Enter selects the point nearest the centre and T toggles it, A selects all in view, Escape clears.";

/** The host keeps the keys that run a cell, and its commands such as Save. It gets none that would edit cells. */
export function belongsToHost(stroke: Keystroke): boolean {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = stroke;
  if (key === "Enter") return ctrlKey || metaKey || altKey || shiftKey;
  if (key.length > 1) return /^F\d+$/.test(key);
  return (ctrlKey || metaKey || altKey) && !CELL_LETTERS.includes(keyName(stroke));
}

export function listenToKeys(store: Store, stage: Stage, pointer: Pointer, root: HTMLElement): void {
  const selectAll = (event: KeyboardEvent) =>
    selectInside(store, stage, rectangle([0, 0], [stage.size.width, stage.size.height]), combineFor(event));
  const anywhere: Actions = {
    "+": () => stage.zoom(ZOOM_FACTOR),
    "=": () => stage.zoom(ZOOM_FACTOR),
    "-": () => stage.zoom(1 / ZOOM_FACTOR),
    "0": () => stage.reset(),
    a: selectAll,
    l: () => (store.ui.tool.value = "lasso"),
    b: () => (store.ui.tool.value = "box"),
    p: () => (store.ui.tool.value = "pan"),
    "/": () => (store.ui.popover.value = "search"),
  };
  const onTheMap: Actions = {
    ...anywhere,
    arrowleft: () => stage.pan(PAN_PIXELS, 0),
    arrowright: () => stage.pan(-PAN_PIXELS, 0),
    arrowup: () => stage.pan(0, PAN_PIXELS),
    arrowdown: () => stage.pan(0, -PAN_PIXELS),
    enter: () => selectNearest(store, stage, stage.centre, "replace", { reach: Infinity }),
    t: () => toggleNearest(store, stage),
    " ": () => store.connected.peek() && store.command({ type: store.underWay.peek() ? "pause" : "resume" }),
  };
  // Whether there is anything to undo is for the kernel to say: the view may not yet have heard of its last edit.
  const chords: Actions = {
    a: selectAll,
    z: ({ shiftKey }) => store.command({ type: shiftKey ? "redo" : "undo" }),
    y: () => store.command({ type: "redo" }),
  };

  /** Escape undoes one thing at a time, the most recent first. */
  function backOut(inField: boolean): void {
    if (pointer.cancel()) return;
    if (store.ui.popover.peek()) store.ui.popover.value = null;
    else if (inField) return;
    else if (store.ui.inspectedRow.peek() !== null) store.ui.inspectedRow.value = null;
    else store.clearSelection();
  }

  root.addEventListener("keydown", (event) => {
    const target = event.target as HTMLElement;
    if (event.key === "Enter" && (event.shiftKey || event.altKey) && target.matches("button.ew-entry")) {
      // On an entry of a list these are a Shift-click and an Alt-click. The host would run the cell again.
      event.preventDefault();
      event.stopPropagation();
      return target.dispatchEvent(
        new MouseEvent("click", { bubbles: true, shiftKey: event.shiftKey, altKey: event.altKey }),
      );
    }
    if (belongsToHost(event)) return;
    // JupyterLab's own `data-lm-suppress-shortcuts` would block Save, and yet let X cut the cell.
    event.stopPropagation();
    const inField = target.matches(FIELDS);
    if (event.key === "Escape") return backOut(inField);
    if (inField) return;
    const plain = target === stage.canvas || target === root ? onTheMap : anywhere;
    const action = (event.ctrlKey || event.metaKey ? chords : plain)[keyName(event)];
    if (!action) return;
    event.preventDefault();
    action(event);
  });
}
