import { mountLinkedView } from "./linked";
import { Kernel } from "./protocol/kernel";
import type { Model } from "./protocol/model";
import { Page, type Snapshot } from "./protocol/page";
import { mountView } from "./view";

function render({ model, el }: { model: Model; el: HTMLElement }): () => void {
  const life = new AbortController();
  const { store } = new Kernel(model, el, life.signal);
  (store.linked.peek() ? mountLinkedView : mountView)(store, el);
  return () => life.abort();
}

/** Shows a saved map, with no kernel behind it. */
export function mountPage(element: HTMLElement, snapshot: Snapshot): void {
  mountView(new Page(snapshot, new AbortController().signal).store, element);
}

export default { render };
