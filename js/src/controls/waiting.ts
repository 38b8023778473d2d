/** A control whose request is late looks it. */
import type { Request } from "../protocol/wire";
import type { Store } from "../state/store";

/** Marks whichever button or field made a request, for as long as the answer is overdue. */
export function markWaitingControls(store: Store, root: HTMLElement): void {
  const sources = new WeakMap<Request, Element | null>();
  let used: Element | null = null;
  let marked: Element[] = [];

  function note({ target }: Event): void {
    used = (target as Element).closest("button:not([aria-busy=false]), label, .ew-picker");
    setTimeout(() => (used = null));
  }

  for (const type of ["click", "change", "keydown"]) root.addEventListener(type, note, { capture: true });
  store.watch(() => {
    for (const request of store.requests.pending.value) if (!sources.has(request)) sources.set(request, used);
  });
  store.watch(() => {
    for (const control of marked) control.removeAttribute("aria-busy");
    marked = store.requests.late.value.flatMap((request) => sources.get(request) ?? []);
    for (const control of marked) control.setAttribute("aria-busy", "true");
  });
}

/** For a control that stands for a request however that was made, as by a key or in mid-drag. */
export function waitsFor<E extends HTMLElement>(store: Store, test: (request: Request) => boolean, element: E): E {
  store.watch(() => element.setAttribute("aria-busy", String(store.requests.late.value.some(test))));
  return element;
}
