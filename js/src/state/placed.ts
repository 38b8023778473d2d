/** The new rows of `place`. */
import { type Bounds, joined } from "../map/geometry/camera";
import { NOVEL } from "../protocol/generated";
import { aligned, type Placed } from "../protocol/wire";

export interface PlacedRows {
  xy: Float32Array;
  novelty: Float32Array;
  labels: string[];
  /** Null if none has a place. */
  bounds: Bounds | null;
  counts: { familiar: number; novel: number; lost: number };
}

export function readPlaced(placed: Placed | null): PlacedRows | null {
  if (!placed) return null;
  const [xy, novelty] = [placed.xy, placed.novelty].map((bytes) => new Float32Array(aligned(bytes)));
  const counts = { familiar: 0, novel: 0, lost: 0 };
  let bounds: Bounds | null = null;
  for (let place = 0; place < novelty.length; place++) {
    const [x, y] = [xy[2 * place], xy[2 * place + 1]];
    counts[Number.isNaN(x) ? "lost" : novelty[place] >= NOVEL ? "novel" : "familiar"]++;
    if (!Number.isNaN(x)) bounds = joined([x, y, x, y], bounds);
  }
  return { xy, novelty, labels: placed.labels, bounds, counts };
}
