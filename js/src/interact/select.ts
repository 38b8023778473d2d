/** What the pointer and the keys both do to the selection. */
import type { Point } from "../geometry/camera";
import { insideTest, nearest } from "../geometry/pick";
import type { Stage } from "../render/stage";
import { type Combine, maskOf } from "../state/mask";
import type { Store } from "../state/store";

/** How far from a point's centre the pointer still means that point. */
export function reachOf(stage: Stage): number {
  return stage.radius + 6;
}

export function selectInside(store: Store, stage: Stage, outline: readonly Point[], how: Combine): void {
  const inside = insideTest(outline);
  const { screen } = stage.motion;
  store.select(
    maskOf(store.rows.peek(), (row) => inside(screen[2 * row], screen[2 * row + 1])),
    how,
  );
}

/** Where there is no point within reach, a plain click clears the selection. */
export function selectNearest(store: Store, stage: Stage, point: Point, how: Combine, reach = reachOf(stage)): void {
  const found = nearest(stage.motion.screen, point, reach);
  if (found !== null) {
    store.select(
      maskOf(store.rows.peek(), (row) => row === found),
      how,
    );
  } else if (how === "replace") {
    store.clearSelection();
  }
}
