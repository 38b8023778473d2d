/** Long lists of controls. Each is one stop for Tab, and the arrow keys move within it. */
import type { Store } from "../state/store";
import { type Child, fill } from "./dom";

const CONTROLS = "button, input";

function controlsOf(item: Element | null | undefined): HTMLElement[] {
  if (!item || item.matches("form")) return [];
  return item.matches(CONTROLS) ? [item as HTMLElement] : [...item.querySelectorAll<HTMLElement>(CONTROLS)];
}

/** Gives `list` its keys, and returns the function that fills it. The focus keeps its place through a refill. */
export function arrowList(list: HTMLElement): (...items: Child[]) => void {
  const grid = () => [...list.children].map(controlsOf).filter(({ length }) => length > 0);
  let place = [0, 0];

  function settle(): HTMLElement | undefined {
    const items = grid();
    const item = items[Math.min(place[0], items.length - 1)];
    const stop = item?.[Math.min(place[1], item.length - 1)];
    for (const control of items.flat()) control.tabIndex = control === stop ? 0 : -1;
    return stop;
  }

  list.addEventListener("focusin", ({ target }) => {
    const items = grid();
    const index = items.findIndex((item) => item.includes(target as HTMLElement));
    if (index < 0) return;
    place = [index, items[index].indexOf(target as HTMLElement)];
    settle();
  });
  list.addEventListener("keydown", (event) => {
    const step = { ArrowDown: [1, 0], ArrowUp: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] }[event.key];
    if (!step || (event.target as Element).closest("form")) return;
    event.preventDefault();
    place = [Math.max(0, place[0] + step[0]), Math.max(0, place[1] + step[1])];
    const stop = settle();
    // At an end the focus stays where it is, and so must the place.
    if (stop === event.target) stop.dispatchEvent(new FocusEvent("focusin", { bubbles: true }));
    stop?.focus();
  });
  return (...items) => {
    const focused = list.matches(":focus-within");
    if (!focused) place = [0, 0];
    fill(list, ...items);
    const stop = settle();
    if (focused) stop?.focus({ preventScroll: true });
  };
}

/** Handlers for an item that stands for a row, whose point is marked while the pointer or the focus is on it. */
export function pointingAt(store: Store, row: number) {
  const point = () => (store.pointedRow.value = row);
  const leave = () => {
    if (store.pointedRow.peek() === row) store.pointedRow.value = null;
  };
  return { onpointerenter: point, onfocusin: point, onpointerleave: leave, onfocusout: leave };
}
