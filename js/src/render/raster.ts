/**
 * Draws points by writing pixels, which without a GPU is twenty times as fast as canvas shapes or WebGL. Each pixel
 * sums the colours and the coverage of the points on it and is resolved once, so row order cannot hide a class.
 */
import type { Mask } from "../state/mask";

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

const PHASES = 4;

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

export class Raster {
  /** How many points fell on the picture when it was last drawn. */
  drawn = 0;
  /** Red, green, blue and coverage per pixel, with a margin so that no stamp needs clipping. */
  private sums = new Float32Array(0);

  /** Fills `image`, which has `ratio` pixels to a CSS pixel. */
  draw(image: Pick<ImageData, "data" | "width" | "height">, ratio: number, points: Points): void {
    const { width, height } = image;
    const radius = points.radius * ratio;
    const reach = Math.ceil(radius + 0.5);
    const stride = width + 4 * reach;
    const length = 4 * stride * (height + 4 * reach);
    if (this.sums.length < length) this.sums = new Float32Array(length);
    const stamps = makeStamps(radius, stride);
    const pixels = new Int32Array(image.data.buffer);
    const { background, emphasis, opacity } = points;
    pixels.fill((255 << 24) | ((background & 255) << 16) | (background & 0xff00) | (background >> 16));
    this.drawn = 0;
    for (const bright of emphasis ? [0, 1] : [1]) {
      this.sums.fill(0, 0, length);
      this.accumulate(points, bright, ratio, stamps, width, height, reach);
      const table = opacityTable(emphasis && bright ? Math.max(opacity, 0.8) : opacity, bright ? 1 : points.dimmed);
      this.resolve(pixels, table, width, height, reach);
    }
  }

  private accumulate(
    { screen, colors, emphasis }: Points,
    bright: number,
    ratio: number,
    { starts, offsets, coverage }: Stamps,
    width: number,
    height: number,
    reach: number,
  ): void {
    const { sums } = this;
    const stride = width + 4 * reach;
    const rows = Math.min(screen.length >> 1, colors.length);
    let drawn = 0;
    for (let row = 0; row < rows; row++) {
      if (emphasis !== null && ((emphasis[row >> 3] >> (row & 7)) & 1) !== bright) continue;
      const x = screen[2 * row] * ratio + 2 * reach;
      const y = screen[2 * row + 1] * ratio + 2 * reach;
      if (!(x >= reach && x < width + 3 * reach && y >= reach && y < height + 3 * reach)) continue;
      const centre = 4 * ((y | 0) * stride + (x | 0));
      const phase = ((y * PHASES) & (PHASES - 1)) * PHASES + ((x * PHASES) & (PHASES - 1));
      const color = colors[row];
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
      drawn++;
    }
    this.drawn += drawn;
  }

  /** Lays each pixel's mean colour over what `pixels` holds, which is 0xaabbggrr. */
  private resolve(pixels: Int32Array, table: Float32Array, width: number, height: number, reach: number): void {
    const { sums } = this;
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
}
