/**
 * Draws points by writing pixels, which without a GPU is twenty times as fast as canvas shapes or WebGL. Each pixel
 * sums the coverage of the points on it, which gives its opacity, and takes the colour of the uppermost: a mean of
 * colours would read as another category. Depths are shuffled, so row order cannot hide a class.
 */
import { BEHIND } from "../../state/coloring";
import type { Mask } from "../../state/mask";
import { Bands, PHASE_BITS, PHASES, type Sheet } from "./bands";

export interface Points {
  screen: Float32Array;
  /** 0xrrggbb for each row, with at most 4,096 different ones. */
  colors: Uint32Array;
  /** The rows that are drawn over the others, which dim. */
  emphasis: Mask | null;
  /** The most opacity that a dimmed pixel reaches. */
  dimmed: number;
  /** In CSS pixels. */
  radius: number;
  emphasisRadius: number;
  opacity: number;
  background: number;
}

/** A disc's pixels, as offsets into the cells and their coverage, for each of PHASES² positions within a pixel. */
interface Stamps {
  starts: Int32Array;
  offsets: Int32Array;
  coverage: Int32Array;
}

/** Opacity is looked up by coverage, in steps of 1/32 of a point. */
const COVERAGE_STEPS = 32;
const TABLE_SIZE = 4096;
/** A point's ink is its depth, followed by its colour's place in the palette. So the uppermost is the greatest. */
const COLOR_BITS = 12;
const INK_BITS = 30;

interface Inks {
  colors: Uint32Array;
  palette: Uint32Array;
  ofRow: Uint32Array;
}

function makeInks(colors: Uint32Array): Inks {
  const places = new Map<number, number>();
  const ofRow = colors.map((color, row) => {
    if (!places.has(color)) places.set(color, places.size);
    // Multiples of the golden ratio spread any run of rows evenly over the depths.
    const depth = color === BEHIND ? 0 : (Math.imul(row, 0x9e3779b1) >>> (32 - INK_BITS + COLOR_BITS)) | 1;
    return (depth << COLOR_BITS) | (places.get(color) as number);
  });
  return { colors, palette: Uint32Array.from(places.keys()), ofRow };
}

function makeStamps(radius: number, stride: number): Stamps {
  const starts = [0];
  const offsets: number[] = [];
  const coverage: number[] = [];
  const reach = Math.ceil(radius + 0.5);
  for (let phase = 0; phase < PHASES * PHASES; phase++) {
    const x = ((phase % PHASES) + 0.5) / PHASES - 0.5;
    const y = (Math.floor(phase / PHASES) + 0.5) / PHASES - 0.5;
    for (let dy = -reach; dy <= reach; dy++) {
      for (let dx = -reach; dx <= reach; dx++) {
        // A point no wider than a pixel takes just one: that is what keeps a million of them moving.
        const covered = radius <= 0.5 ? Number(dx === 0 && dy === 0) : radius + 0.5 - Math.hypot(dx - x, dy - y);
        if (covered < 0.06) continue;
        offsets.push(2 * (dy * stride + dx));
        coverage.push(Math.round(COVERAGE_STEPS * Math.min(1, covered)));
      }
    }
    starts.push(offsets.length);
  }
  return { starts: Int32Array.from(starts), offsets: Int32Array.from(offsets), coverage: Int32Array.from(coverage) };
}

/** What stacking that many points would give. Less than one point is an edge, which stays smooth at any opacity. */
function opacityTable(opacity: number, ceiling: number): Float32Array {
  return new Float32Array(TABLE_SIZE).map((_, step) => {
    const stacked = step / COVERAGE_STEPS;
    return ceiling * (stacked < 1 ? stacked * opacity : 1 - (1 - opacity) ** stacked);
  });
}

function accumulate(cells: Int32Array, pairs: Int32Array, { starts, offsets, coverage }: Stamps): void {
  for (let i = 0; i < pairs.length; i += 2) {
    const centre = 2 * (pairs[i] >> PHASE_BITS);
    const phase = pairs[i] & (PHASES * PHASES - 1);
    const ink = pairs[i + 1];
    for (let s = starts[phase], end = starts[phase + 1]; s < end; s++) {
      const at = centre + offsets[s];
      const covered = coverage[s];
      // A point that covers half of the pixel lies over any that only graze it.
      const height = ink | (((COVERAGE_STEPS / 2 - 1 - covered) >>> 31) << INK_BITS);
      // The greater of the two, without a branch that the processor would often mispredict.
      const lead = (cells[at] - height) | 0;
      cells[at] = height + (lead & ~(lead >> 31));
      cells[at + 1] += covered;
    }
  }
}

/** Lays each pixel's uppermost colour over what `pixels` holds, which is 0xaabbggrr. */
function resolve(pixels: Int32Array, cells: Int32Array, palette: Uint32Array, table: Float32Array, sheet: Sheet): void {
  const { width, height, reach } = sheet;
  for (let y = 0; y < height; y++) {
    let at = 2 * ((y + 2 * reach) * (width + 4 * reach) + 2 * reach);
    for (let pixel = y * width, end = pixel + width; pixel < end; pixel++, at += 2) {
      const covered = cells[at + 1];
      if (covered === 0) continue;
      const alpha = table[Math.min(TABLE_SIZE - 1, covered)];
      const over = palette[cells[at] & ((1 << COLOR_BITS) - 1)];
      const under = pixels[pixel];
      const red = (over >> 16) * alpha + (under & 255) * (1 - alpha) + 0.5;
      const green = ((over >> 8) & 255) * alpha + ((under >> 8) & 255) * (1 - alpha) + 0.5;
      const blue = (over & 255) * alpha + ((under >> 16) & 255) * (1 - alpha) + 0.5;
      pixels[pixel] = (255 << 24) | (blue << 16) | (green << 8) | red;
    }
  }
}

export class Raster {
  /** How many points fell on the picture when it was last drawn. */
  drawn = 0;
  /** The uppermost ink and the coverage, for each pixel of the sheet. */
  private cells = new Int32Array(0);
  private inks = makeInks(new Uint32Array());
  private readonly bands = new Bands();

  /** Fills `image`, which has `ratio` pixels to a CSS pixel. */
  draw(image: Pick<ImageData, "data" | "width" | "height">, ratio: number, points: Points): void {
    const { width, height } = image;
    const { screen, colors, background, emphasis, opacity } = points;
    const brightRadius = emphasis ? points.emphasisRadius : points.radius;
    const reach = Math.ceil(Math.max(points.radius, brightRadius) * ratio + 0.5);
    const sheet = { width, height, reach, ratio };
    const stride = width + 4 * reach;
    const length = 2 * stride * (height + 4 * reach);
    if (this.cells.length < length) this.cells = new Int32Array(length);
    const pixels = new Int32Array(image.data.buffer);
    pixels.fill((255 << 24) | ((background & 255) << 16) | (background & 0xff00) | (background >> 16));

    if (this.inks.colors !== colors) this.inks = makeInks(colors);
    const layer = (pairs: Int32Array, radius: number, table: Float32Array) => {
      accumulate(this.cells.fill(0, 0, length), pairs, makeStamps(radius * ratio, stride));
      resolve(pixels, this.cells, this.inks.palette, table, sheet);
    };
    const { dim, bright } = this.bands.sort(sheet, screen, this.inks.ofRow, emphasis);
    if (emphasis) layer(dim, points.radius, opacityTable(opacity, points.dimmed));
    layer(bright, brightRadius, opacityTable(emphasis ? Math.max(opacity, 0.8) : opacity, 1));
    this.drawn = (dim.length + bright.length) / 2;
  }
}
