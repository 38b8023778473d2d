/** What the pointer and the keys both do to the selection. */

import { type Combine, has, maskOf } from "../../state/mask";
import type { Store } from "../../state/store";
import type { Point } from "../geometry/camera";
import { insideTest, nearest, nearestOf } from "../geometry/pick";
import type { Stage } from "../render/stage";

/** How far from a point's centre the pointer still means that point. */
export function reachOf(stage: Stage): number {
  return stage.radius + 6;
}

/** Pictures and the marks of a small selection lie over the other points, and so come first. */
export function rowAt(stage: Stage, point: Point, reach = reachOf(stage)): number | null {
  const { screen } = stage.motion;
  return (
    stage.thumbnails.rowAt(screen, point) ??
    nearestOf(stage.marked.peek(), screen, point, stage.markRadius + 3) ??
    nearest(screen, point, reach)
  );
}

/** An outline may leave the canvas, but takes only what can be seen. In a split map it leaves the grey rows. */
export function selectInside(store: Store, stage: Stage, outline: readonly Point[], how: Combine): void {
  const inside = insideTest(outline);
  const { screen } = stage.motion;
  const { width, height } = stage.size;
  const shown = store.shown.peek();
  const taken = (x: number, y: number) => x >= 0 && x <= width && y >= 0 && y <= height && inside(x, y);
  store.select(
    maskOf(store.rows.peek(), (row) => (!shown || has(shown, row)) && taken(screen[2 * row], screen[2 * row + 1])),
    how,
  );
}

export function toggleNearest(store: Store, stage: Stage): void {
  const found = rowAt(stage, stage.centre, Infinity);
  if (found === null) return;
  selectNearest(store, stage, stage.centre, has(store.selection.peek(), found) ? "subtract" : "add", {
    reach: Infinity,
  });
}

/** Identical rows share a spot, and are taken together. Where there is no point within reach, a plain click clears. */
export function selectNearest(
  store: Store,
  stage: Stage,
  point: Point,
  how: Combine,
  { reach = reachOf(stage), gesture }: { reach?: number; gesture?: string },
): void {
  const found = rowAt(stage, point, reach);
  const xy = stage.motion.frame?.xy;
  if (found !== null && xy) {
    const shown = store.shown.peek();
    const isThere = (row: number) => xy[2 * row] === xy[2 * found] && xy[2 * row + 1] === xy[2 * found + 1];
    const pile = maskOf(store.rows.peek(), (row) => row === found || (isThere(row) && (!shown || has(shown, row))));
    store.select(pile, how, gesture);
  } else if (how === "replace") {
    store.clearSelection(gesture);
  }
}
