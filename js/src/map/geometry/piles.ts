/** Spots that hold several rows, as identical rows make them. */

/** Past this many, the smallest piles are drawn as plain points. */
const MOST_PILES = 500;

/** The rows on each spot that holds more than one, largest first. `xy` has NaN for rows off the map. */
export function findPiles(xy: Float32Array): number[][] {
  const rows = xy.length >> 1;
  const bits = new Int32Array(xy.buffer, xy.byteOffset, xy.length);
  // An open hash table of each spot's first row, plus one. A Map cannot take two numbers as a key.
  const shift = Math.clz32(rows) - 1;
  const table = new Int32Array(2 ** (32 - shift));
  const firstOf = new Int32Array(rows).fill(-1);
  const sizes = new Int32Array(rows);
  const crowded: number[] = [];
  for (let row = 0; row < rows; row++) {
    if (Number.isNaN(xy[2 * row])) continue;
    const x = bits[2 * row];
    const y = bits[2 * row + 1];
    const mixed = Math.imul(x ^ (x >>> 15), 0x85ebca6b) ^ y;
    let slot = Math.imul(mixed ^ (mixed >>> 15), 0x9e3779b1) >>> shift;
    while (table[slot] && (bits[2 * table[slot] - 2] !== x || bits[2 * table[slot] - 1] !== y)) {
      slot = (slot + 1) & (table.length - 1);
    }
    table[slot] ||= row + 1;
    firstOf[row] = table[slot] - 1;
    if (++sizes[firstOf[row]] === 2) crowded.push(firstOf[row]);
  }
  const largest = crowded.sort((a, b) => sizes[b] - sizes[a]).slice(0, MOST_PILES);
  const piles = new Map(largest.map((first) => [first, [] as number[]]));
  for (let row = 0; row < rows; row++) if (sizes[firstOf[row]] > 1) piles.get(firstOf[row])?.push(row);
  return [...piles.values()];
}

/** How many other rows share this one's spot. */
export function othersAt(xy: Float32Array, row: number): number {
  const [x, y] = xy.subarray(2 * row, 2 * row + 2);
  let here = 0;
  for (let i = 0; i < xy.length; i += 2) if (xy[i] === x && xy[i + 1] === y) here++;
  return Math.max(0, here - 1);
}
