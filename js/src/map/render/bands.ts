/**
 * Sorts points by the band of the picture that they fall in. In row order, nearly every point would miss the
 * processor's cache, which at a million points costs more than this sort and the drawing together.
 */
import type { Mask } from "../../state/mask";

/** A point's position within its pixel is rounded to one of PHASES² places. */
export const PHASES = 4;
export const PHASE_BITS = 4;
/** 8,192 pixels, which take 64 kB. */
const BAND_BITS = 13 + PHASE_BITS;

/** The picture, and around it a margin of twice a point's `reach`, so that no point needs clipping. */
export interface Sheet {
  width: number;
  height: number;
  reach: number;
  ratio: number;
}

/** Writes each row's pixel on the sheet, followed by PHASE_BITS for its phase; -1 if it is out of sight. */
function locate(places: Int32Array, screen: Float32Array, { width, height, reach, ratio }: Sheet): void {
  const stride = width + 4 * reach;
  for (let row = 0; row < places.length; row++) {
    const x = screen[2 * row] * ratio + 2 * reach;
    const y = screen[2 * row + 1] * ratio + 2 * reach;
    if (x >= reach && x < width + 3 * reach && y >= reach && y < height + 3 * reach) {
      const phase = ((y * PHASES) & (PHASES - 1)) * PHASES + ((x * PHASES) & (PHASES - 1));
      places[row] = (((y | 0) * stride + (x | 0)) << PHASE_BITS) | phase;
    } else {
      places[row] = -1;
    }
  }
}

/** The dim points have the first `bands` bins, and the bright ones the rest. */
function binOf(place: number, row: number, emphasis: Mask | null, bands: number): number {
  const bright = emphasis === null ? 1 : (emphasis[row >> 3] >> (row & 7)) & 1;
  return bright * bands + (place >> BAND_BITS);
}

function binStarts(places: Int32Array, emphasis: Mask | null, bands: number): Int32Array {
  const starts = new Int32Array(2 * bands + 1);
  for (let row = 0; row < places.length; row++) {
    if (places[row] >= 0) starts[binOf(places[row], row, emphasis, bands) + 1] += 2;
  }
  for (let bin = 1; bin < starts.length; bin++) starts[bin] += starts[bin - 1];
  return starts;
}

function scatter(pairs: Int32Array, next: Int32Array, places: Int32Array, inks: Uint32Array, emphasis: Mask | null) {
  const bands = next.length >> 1;
  for (let row = 0; row < places.length; row++) {
    const place = places[row];
    if (place < 0) continue;
    const bin = binOf(place, row, emphasis, bands);
    const at = next[bin];
    next[bin] = at + 2;
    pairs[at] = place;
    pairs[at + 1] = inks[row];
  }
}

export class Bands {
  private places = new Int32Array(0);
  private pairs = new Int32Array(0);

  /** The points in sight, as place and ink in turn. Both lists last until the next call. */
  sort(sheet: Sheet, screen: Float32Array, inks: Uint32Array, emphasis: Mask | null) {
    const rows = Math.min(screen.length >> 1, inks.length);
    if (this.places.length !== rows) {
      this.places = new Int32Array(rows);
      this.pairs = new Int32Array(2 * rows);
    }
    const { places, pairs } = this;
    const pixels = (sheet.width + 4 * sheet.reach) * (sheet.height + 4 * sheet.reach);
    const bands = (pixels >> (BAND_BITS - PHASE_BITS)) + 1;
    locate(places, screen, sheet);
    const starts = binStarts(places, emphasis, bands);
    scatter(pairs, starts.slice(), places, inks, emphasis);
    return { dim: pairs.subarray(0, starts[bands]), bright: pairs.subarray(starts[bands], starts[2 * bands]) };
  }
}
