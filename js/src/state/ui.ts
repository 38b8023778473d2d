import { signal } from "@preact/signals-core";
import type { Mask } from "./mask";

export type Tool = "lasso" | "box" | "pan";
export type DrawerTab = "profile" | "rows" | "pictures";

/** What is open, chosen or in sight in one view. The kernel never hears of it, and linked maps share it. */
export class Ui {
  readonly tool = signal<Tool>("lasso");
  readonly panel = signal<"colour" | "selection" | "row">("colour");
  readonly popover = signal<"search" | "settings" | "data" | "notices" | null>(null);
  readonly drawer = signal<DrawerTab | null>(null);
  /** The key of what the profile has a row for. With null the kernel takes what is named on the map. */
  readonly profileBy = signal<string | null>(null);
  /** Counts the times that rows were found in an order of their own, to which the table must return. */
  readonly searches = signal(0);
  /** The row whose details and neighbours are shown without a change of the selection. */
  readonly inspectedRow = signal<number | null>(null);
  /** The rows of the legend's entry under the pointer. */
  readonly highlighted = signal<Mask | null>(null);
  /** Counts the times that the host may have changed its theme. */
  readonly restyles = signal(0);
  readonly visible = signal(false);

  /** Lists rows that were found in an order of their own. */
  openRows(): void {
    this.popover.value = null;
    this.drawer.value = "rows";
    this.searches.value++;
  }
}
