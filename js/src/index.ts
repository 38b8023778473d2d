import { mountLinkedView } from "./linked";
import { Kernel } from "./protocol/kernel";
import type { Model } from "./protocol/model";
import { Page, type Snapshot } from "./protocol/page";
import { mountView } from "./view";

function render({ model, el }: { model: Model; el: HTMLElement }): () => void {
  let life = new AbortController();

  /** Linked maps are built again when their number changes, as that of a split does with the groups. */
  function mount(): void {
    const before = life;
    life = new AbortController();
    const { signal } = life;
    const { store } = new Kernel(model, el, signal);
    before.abort();
    (store.linked.peek() ? mountLinkedView : mountView)(store, el);
    const panes = store.traits._panes.peek().length;
    store.watch(() => store.traits._panes.value.length !== panes && queueMicrotask(() => signal.aborted || mount()));
  }

  mount();
  return () => life.abort();
}

/** Shows a saved map, with no kernel behind it. */
export function mountPage(element: HTMLElement, snapshot: Snapshot): void {
  mountView(new Page(snapshot, new AbortController().signal).store, element);
}

export default { render };
