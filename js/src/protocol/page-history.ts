import { type Mask, sameRows } from "../state/mask";

const MOST_UNDOS = 100;

type Steps = { undo: readonly Mask[]; selection: Mask; redo: readonly Mask[] };

/** The selection of a stand-alone page with its Undo and Redo, as a kernel would keep them. */
export class SelectionHistory {
  steps: Steps;
  /** The gesture that made the last step, and the steps from before it began. */
  private gesture: { name: string; before: Steps } | null = null;

  constructor(selection: Mask) {
    this.steps = { undo: [], selection, redo: [] };
  }

  select(selection: Mask, gesture?: string | null): void {
    if (sameRows(selection, this.steps.selection)) return;
    this.cancel(gesture);
    const before = this.steps;
    if (sameRows(selection, before.selection)) return;
    this.steps = { undo: [...before.undo, before.selection].slice(-MOST_UNDOS), selection, redo: [] };
    this.gesture = gesture ? { name: gesture, before } : null;
  }

  cancel(gesture?: string | null): void {
    if (!this.gesture || this.gesture.name !== gesture) return;
    this.steps = this.gesture.before;
    this.gesture = null;
  }

  travel(way: "undo" | "redo"): void {
    const { selection: left, [way]: ahead } = this.steps;
    const [selection, other] = [ahead.at(-1), way === "undo" ? ("redo" as const) : ("undo" as const)];
    if (!selection) return;
    this.steps = { ...this.steps, selection, [way]: ahead.slice(0, -1), [other]: [...this.steps[other], left] };
    this.gesture = null;
  }
}
