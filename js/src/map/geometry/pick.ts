/** Finding rows on the canvas. `screen` holds x and y of each row in CSS pixels, with NaN for rows off the map. */
import type { Point } from "./camera";

export function rectangle(a: Point, b: Point): Point[] {
  return [a, [b[0], a[1]], b, [a[0], b[1]]];
}

export function nearest(screen: Float32Array, [x, y]: Point, reach: number): number | null {
  let best: number | null = null;
  let least = reach * reach;
  for (let i = 0; i < screen.length; i += 2) {
    const dx = screen[i] - x;
    const dy = screen[i + 1] - y;
    const squared = dx * dx + dy * dy;
    if (squared < least) {
      least = squared;
      best = i >> 1;
    }
  }
  return best;
}

export function nearestOf(rows: readonly number[], screen: Float32Array, point: Point, reach: number): number | null {
  const found = nearest(Float32Array.from(rows.flatMap((row) => [screen[2 * row], screen[2 * row + 1]])), point, reach);
  return found === null ? null : rows[found];
}

/**
 * An exact test for a polygon, by winding number, so that a lasso that overlaps itself has no holes. Edges are filed
 * by pixel row: a point then meets two or three of them, however long the lasso.
 */
export function insideTest(polygon: readonly Point[]): (x: number, y: number) => boolean {
  const top = polygon.reduce((least, [, y]) => Math.min(least, Math.floor(y)), Infinity);
  const bands: number[][] = [];
  polygon.forEach(([ax, ay], i) => {
    const [bx, by] = polygon[(i + 1) % polygon.length];
    for (let band = Math.floor(Math.min(ay, by)) - top; band <= Math.max(ay, by) - top; band++) {
      bands[band] ??= [];
      bands[band].push(ax, ay, bx, by);
    }
  });
  return (x, y) => {
    if (!(y >= top && y < top + bands.length)) return false;
    const edges = bands[Math.floor(y) - top];
    let winding = 0;
    for (let e = 0; e < edges.length; e += 4) {
      const ay = edges[e + 1];
      const by = edges[e + 3];
      if (ay <= y !== by <= y && x < edges[e] + ((y - ay) / (by - ay)) * (edges[e + 2] - edges[e])) {
        winding += by > ay ? 1 : -1;
      }
    }
    return winding !== 0;
  };
}
