/** Where the names of categories go on the map. */
import type { Size } from "./camera";

/** For each category, largest first, the rows at its densest spot. A name rides on their mean, so it moves smoothly. */
export type Anchors = Map<number, number[]>;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const CELL = 16;
const REACH = 3;
const SAMPLE = 20_000;
const MOST_NAMES = 100;

export function centreOf(screen: Float32Array, rows: readonly number[]): [number, number] {
  let x = 0;
  let y = 0;
  for (const row of rows) {
    x += screen[2 * row];
    y += screen[2 * row + 1];
  }
  return [x / rows.length, y / rows.length];
}

function visibleMembers(screen: Float32Array, codes: Uint16Array, categories: number, size: Size): Anchors {
  const members: Anchors = new Map();
  const picks = Math.min(SAMPLE, codes.length);
  for (let pick = 0; pick < picks; pick++) {
    // Multiples of the golden ratio sample evenly, where a stride could fall in step with the labels.
    const row = picks === codes.length ? pick : Math.floor(((pick * 0.6180339887) % 1) * codes.length);
    if (codes[row] >= categories) continue;
    const x = screen[2 * row];
    const y = screen[2 * row + 1];
    if (!(x >= 0 && x < size.width && y >= 0 && y < size.height)) continue;
    const rows = members.get(codes[row]);
    if (rows) rows.push(row);
    else members.set(codes[row], [row]);
  }
  return members;
}

/** A name keeps its `previous` spot while that is nearly as dense as the best, or it would hop about a moving map. */
export function densestSpots(
  screen: Float32Array,
  codes: Uint16Array,
  categories: number,
  size: Size,
  previous?: Anchors,
): Anchors {
  const columns = Math.ceil(size.width / CELL) + 2 * REACH;
  const density = new Float32Array(columns * (Math.ceil(size.height / CELL) + 2 * REACH));
  const cellAt = (x: number, y: number) => (Math.floor(y / CELL) + REACH) * columns + Math.floor(x / CELL) + REACH;
  const cellOf = (row: number) => cellAt(screen[2 * row], screen[2 * row + 1]);
  const largest = [...visibleMembers(screen, codes, categories, size)].sort((a, b) => b[1].length - a[1].length);
  const anchors: Anchors = new Map();
  for (const [code, rows] of largest.slice(0, MOST_NAMES)) {
    density.fill(0);
    for (const row of rows) {
      const cell = cellOf(row);
      for (let dy = -REACH; dy <= REACH; dy++) {
        for (let dx = -REACH; dx <= REACH; dx++) {
          density[cell + dy * columns + dx] += (REACH + 1 - Math.abs(dx)) * (REACH + 1 - Math.abs(dy));
        }
      }
    }
    const peak = rows.reduce((best, row) => (density[cellOf(row)] > density[cellOf(best)] ? row : best));
    const kept = previous?.get(code);
    if (kept && density[cellAt(...centreOf(screen, kept))] >= 0.7 * density[cellOf(peak)]) {
      anchors.set(code, kept);
      continue;
    }
    const isNear = (row: number) =>
      Math.hypot(screen[2 * row] - screen[2 * peak], screen[2 * row + 1] - screen[2 * peak + 1]) < 1.5 * CELL;
    anchors.set(code, rows.filter(isNear));
  }
  return anchors;
}

/** Boxes are given by their centres. Each stays, moves a line up or down, or is left out; earlier ones win. */
export function withoutOverlap<T extends Box>(boxes: readonly T[]): T[] {
  const placed: T[] = [];
  for (const box of boxes) {
    const y = [box.y, box.y - box.height, box.y + box.height].find((y) =>
      placed.every(
        (other) =>
          Math.abs(other.x - box.x) >= (other.width + box.width) / 2 ||
          Math.abs(other.y - y) >= (other.height + box.height) / 2,
      ),
    );
    if (y !== undefined) placed.push({ ...box, y });
  }
  return placed;
}
