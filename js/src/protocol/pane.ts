/** One of several linked maps. It has a store of its own, fed from that of the whole view. */
import { computed } from "@preact/signals-core";
import type { Requests } from "../state/requests";
import { Store } from "../state/store";
import { aligned, type Backend, type PaneDescription } from "./wire";

export class Pane implements Backend {
  /** The run belongs to the whole view. */
  readonly live = false;
  readonly requests: Requests;
  readonly store: Store;
  /** A pane that has left the comparison keeps its last description until the view is built again. */
  private last!: PaneDescription;
  readonly described = computed(() => (this.last = this.whole.traits._panes.value[this.index] ?? this.last));
  readonly run = computed(() => this.whole.traits._run.value.panes?.[this.index]);

  constructor(
    private readonly whole: Store,
    readonly index: number,
  ) {
    this.requests = whole.requests;
    const store = new Store(this, whole.lifetime, whole.ui);
    this.store = store;
    whole.watch(() => (whole.pointedRow.value = store.hoveredRow.value));
    whole.watch(() => (store.pointedRow.value = whole.pointedRow.value));
    const shown = computed(() => this.described.value.shown);
    whole.watch(() => (store.shown.value = shown.value && new Uint8Array(aligned(shown.value))));
  }

  follow(name: string, changed: (value: unknown) => void): unknown {
    const source = computed(() => this.read(name));
    let last = source.peek();
    this.whole.on([source], () => {
      if (source.value === last) return;
      last = source.value;
      changed(last);
    });
    return last;
  }

  private read(name: string): unknown {
    const { whole, described } = this;
    switch (name) {
      case "_frame":
        return whole.trait(described.value.frame).value;
      case "_colors":
        return described.value.colors ?? whole.traits._colors.value;
      case "_run":
        return { ...whole.traits._run.value, ...this.run.value };
      default:
        return whole.trait(name).value;
    }
  }
}
