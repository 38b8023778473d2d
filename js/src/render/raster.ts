/**
 * Draws points by writing pixels, which without a GPU is twenty times as fast as canvas shapes or WebGL. Each pixel
 * sums the colours and the coverage of the points on it and is resolved once, so row order cannot hide a class.
 */
import type { Mask } from "../state/mask";
import { Bands, PHASE_BITS, PHASES, type Sheet } from "./bands";

export interface Points {
  screen: Float32Array;
  /** 0xrrggbb for each row. */
  colors: Uint32Array;
  /** The rows that are drawn over the others, which dim. */
  emphasis: Mask | null;
  /** The most opacity that a dimmed pixel reaches. */
  dimmed: number;
  /** In CSS pixels. */
  radius: number;
  opacity: number;
  background: number;
}

/** A disc's pixels, as offsets into the sums and their coverage, for each of PHASES² positions within a pixel. */
interface Stamps {
  starts: Int32Array;
  offsets: Int32Array;
  coverage: Float32Array;
}

/** Opacity is looked up by coverage, in steps of 1/32 of a point. */
const COVERAGE_STEPS = 32;
const TABLE_SIZE = 4096;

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
        offsets.push(4 * (dy * stride + dx));
        coverage.push(Math.min(1, covered));
      }
    }
    starts.push(offsets.length);
  }
  return { starts: Int32Array.from(starts), offsets: Int32Array.from(offsets), coverage: Float32Array.from(coverage) };
}

/** What stacking that many points would give. Less than one point is an edge, which stays smooth at any opacity. */
function opacityTable(opacity: number, ceiling: number): Float32Array {
  return new Float32Array(TABLE_SIZE).map((_, step) => {
    const stacked = step / COVERAGE_STEPS;
    return ceiling * (stacked < 1 ? stacked * opacity : 1 - (1 - opacity) ** stacked);
  });
}

function accumulate(sums: Float32Array, pairs: Int32Array, { starts, offsets, coverage }: Stamps): void {
  for (let i = 0; i < pairs.length; i += 2) {
    const centre = 4 * (pairs[i] >> PHASE_BITS);
    const phase = pairs[i] & (PHASES * PHASES - 1);
    const color = pairs[i + 1];
    const red = color >> 16;
    const green = (color >> 8) & 255;
    const blue = color & 255;
    for (let s = starts[phase], end = starts[phase + 1]; s < end; s++) {
      const at = centre + offsets[s];
      const covered = coverage[s];
      sums[at] += red * covered;
      sums[at + 1] += green * covered;
      sums[at + 2] += blue * covered;
      sums[at + 3] += covered;
    }
  }
}

/** Lays each pixel's mean colour over what `pixels` holds, which is 0xaabbggrr. */
function resolve(pixels: Int32Array, sums: Float32Array, table: Float32Array, { width, height, reach }: Sheet): void {
  for (let y = 0; y < height; y++) {
    let at = 4 * ((y + 2 * reach) * (width + 4 * reach) + 2 * reach);
    for (let pixel = y * width, end = pixel + width; pixel < end; pixel++, at += 4) {
      const covered = sums[at + 3];
      if (covered === 0) continue;
      const alpha = table[Math.min(TABLE_SIZE - 1, (covered * COVERAGE_STEPS + 0.5) | 0)];
      const over = alpha / covered;
      const under = pixels[pixel];
      const red = sums[at] * over + (under & 255) * (1 - alpha) + 0.5;
      const green = sums[at + 1] * over + ((under >> 8) & 255) * (1 - alpha) + 0.5;
      const blue = sums[at + 2] * over + ((under >> 16) & 255) * (1 - alpha) + 0.5;
      pixels[pixel] = (255 << 24) | (blue << 16) | (green << 8) | red;
    }
  }
}

export class Raster {
  /** How many points fell on the picture when it was last drawn. */
  drawn = 0;
  /** Red, green, blue and coverage for each pixel of the sheet. */
  private sums = new Float32Array(0);
  private readonly bands = new Bands();

  /** Fills `image`, which has `ratio` pixels to a CSS pixel. */
  draw(image: Pick<ImageData, "data" | "width" | "height">, ratio: number, points: Points): void {
    const { width, height } = image;
    const { screen, colors, background, emphasis, opacity } = points;
    const radius = points.radius * ratio;
    const reach = Math.ceil(radius + 0.5);
    const sheet = { width, height, reach, ratio };
    const stride = width + 4 * reach;
    const length = 4 * stride * (height + 4 * reach);
    if (this.sums.length < length) this.sums = new Float32Array(length);
    const stamps = makeStamps(radius, stride);
    const pixels = new Int32Array(image.data.buffer);
    pixels.fill((255 << 24) | ((background & 255) << 16) | (background & 0xff00) | (background >> 16));

    const layer = (pairs: Int32Array, table: Float32Array) => {
      accumulate(this.sums.fill(0, 0, length), pairs, stamps);
      resolve(pixels, this.sums, table, sheet);
    };
    const { dim, bright } = this.bands.sort(sheet, screen, colors, emphasis);
    if (emphasis) layer(dim, opacityTable(opacity, points.dimmed));
    layer(bright, opacityTable(emphasis ? Math.max(opacity, 0.8) : opacity, 1));
    this.drawn = (dim.length + bright.length) / 2;
  }
}
