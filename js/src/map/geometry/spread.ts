/** Which rows get a picture on the map. */
import type { Size } from "./camera";

/** A picture can stand at this many places along its own side, so that gaps between pictures get filled. */
const PLACES = 3;

interface Wishes {
  /** These rows are tried first, in this order. */
  first: readonly number[];
  hasPicture(row: number): boolean;
  /** The first rows may come this close, as a share of the side. A moving map would flicker if they could not. */
  closest: number;
}

/** As many rows as fit without overlap. After the first, those in the densest places come next: they are typical. */
export function spread(screen: Float32Array, size: Size, side: number, { first, hasPicture, closest }: Wishes) {
  const cell = side / PLACES;
  const columns = Math.ceil(size.width / cell) + 2;
  const counts = new Uint32Array(columns * (Math.ceil(size.height / cell) + 2));
  const candidates = new Int32Array(counts.length).fill(-1);
  const inSight = (x: number, y: number) => x >= 0 && x < size.width && y >= 0 && y < size.height;
  for (let row = 0; 2 * row < screen.length; row++) {
    const x = screen[2 * row];
    const y = screen[2 * row + 1];
    if (!inSight(x, y)) continue;
    const at = (Math.floor(y / cell) + 1) * columns + Math.floor(x / cell) + 1;
    counts[at]++;
    if (candidates[at] < 0 && hasPicture(row)) candidates[at] = row;
  }
  const density = (at: number) =>
    [at - columns, at, at + columns].reduce((sum, mid) => sum + counts[mid - 1] + counts[mid] + counts[mid + 1], 0);
  const densest = [...candidates.entries()]
    .flatMap(([at, row]) => (row < 0 ? [] : { row, density: density(at) + counts[at] }))
    .sort((a, b) => b.density - a.density);

  const chosen: number[] = [];
  function take(row: number, room: number): void {
    const [x, y] = [screen[2 * row], screen[2 * row + 1]];
    const isClear = (other: number) =>
      Math.abs(screen[2 * other] - x) >= room || Math.abs(screen[2 * other + 1] - y) >= room;
    if (inSight(x, y) && hasPicture(row) && chosen.every(isClear)) chosen.push(row);
  }
  for (const row of first) take(row, closest * side);
  for (const { row } of densest) take(row, side);
  return chosen;
}
