/** Keeps stray clicks and keys from doing harm, in the view or in the notebook around it. */
import type { Pointer } from "../map/interact/pointer";

/**
 * The first click on a button often puts something else under the pointer: the next group's ×, another breadcrumb, the
 * map. So the rest of a double click is dropped wherever it lands, unless that button is marked `data-repeats`.
 */
export function dropSecondClicks(root: HTMLElement, ...pointers: Pointer[]): void {
  let guarding = false;

  function guard(event: MouseEvent): void {
    if (event.type === "mousedown" && event.detail <= 1) {
      guarding = (event.target as Element).closest("button:not([data-repeats]), [role=option]") !== null;
    }
    if (!guarding || event.detail <= 1) return;
    event.preventDefault();
    event.stopPropagation();
    for (const pointer of pointers) pointer.cancel();
  }

  for (const type of ["mousedown", "click", "dblclick"] as const) root.addEventListener(type, guard, { capture: true });
}

/** Keys go to the view from a click anywhere in it, and still do when the control that had the focus goes away. */
export function holdFocus(root: HTMLElement, lifetime: AbortSignal): void {
  let focused: HTMLElement | null = null;
  const isGone = (control: HTMLElement) =>
    !root.contains(control) || control.matches(":disabled, [hidden], [hidden] *");

  function rescue(): void {
    if (focused && isGone(focused)) root.focus({ preventScroll: true });
  }

  root.tabIndex = -1;
  root.addEventListener("mousedown", (event) => {
    // JupyterLab would take the focus for its cell, and extend its selection of cells on Shift.
    event.stopPropagation();
    // Chrome leaves the focus on the cell when the click falls within selected text.
    if (!root.matches(":focus-within")) root.focus({ preventScroll: true });
  });
  root.addEventListener("focusin", (event) => (focused = event.target as HTMLElement));
  root.addEventListener("focusout", ({ target }) =>
    // A control that is being removed is still in place while this event is sent.
    queueMicrotask(() => {
      if (focused && focused === target && !isGone(focused)) focused = null;
    }),
  );
  const observer = new MutationObserver(rescue);
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ["hidden", "disabled"] });
  lifetime.addEventListener("abort", () => observer.disconnect());
}
