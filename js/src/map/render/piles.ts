/** Draws each spot that holds several rows as one larger disc, in slices by their colours. */

import { blend, cssColor } from "../../state/coloring";
import type { Frame } from "../../state/frame";
import { has } from "../../state/mask";
import { findPiles } from "../geometry/piles";
import { pileRadius } from "../geometry/sizing";
import type { Points } from "./raster";

const MOST_SLICES = 24;
const LEAST_SLICED_RADIUS = 4;
const BRIGHT = 1 << 24;
/** Between searches of a moving map, wait a millisecond for every this many rows, so that they take little time. */
const ROWS_PER_MS = 20;
/** A larger map would stutter, so it is searched only at rest. */
const MOST_ROWS_WHILE_MOVING = 100_000;

/** Colours, with BRIGHT where they are emphasised, each of which stands for an equal share of the rows. */
function slicesOf(rows: readonly number[], { colors, emphasis }: Points): number[] {
  const shades = new Uint32Array(rows.length)
    .map((_, i) => colors[rows[i]] | (!emphasis || has(emphasis, rows[i]) ? BRIGHT : 0))
    .sort();
  const length = Math.min(MOST_SLICES, rows.length);
  return Array.from({ length }, (_, slice) => shades[Math.floor(((slice + 0.5) * rows.length) / length)]);
}

export class Piles {
  private piles: number[][] = [];
  private shown: Frame | null = null;
  private searched: { frame: Frame; at: number } | null = null;
  private sliced: { from: unknown[]; slices: number[][] } = { from: [], slices: [] };

  follow(frame: Frame, now: number, atRest: boolean): void {
    const sameMap = this.shown?.mapId === frame.mapId && this.shown.rows === frame.rows;
    this.shown = frame;
    if (!sameMap) [this.piles, this.searched] = [[], null];
    if (this.searched?.frame === frame) return;
    const due = !this.searched || now - this.searched.at > frame.rows / ROWS_PER_MS;
    if (!atRest && !(due && frame.rows <= MOST_ROWS_WHILE_MOVING)) return;
    this.piles = findPiles(frame.xy);
    this.searched = { frame, at: now };
  }

  /** A row and the radius of each pile that is much larger than a point. */
  large(radius: number): [row: number, radius: number][] {
    const discs = this.piles.map((rows): [number, number] => [rows[0], pileRadius(radius, rows.length)]);
    return discs.filter(([, grown]) => grown >= radius + LEAST_SLICED_RADIUS);
  }

  /** `context` is in CSS pixels. */
  draw(context: CanvasRenderingContext2D, points: Points): void {
    const from = [this.piles, points.colors, points.emphasis];
    if (from.some((source, i) => source !== this.sliced.from[i])) {
      this.sliced = { from, slices: this.piles.map((rows) => slicesOf(rows, points)) };
    }
    this.piles.forEach((rows, pile) => {
      const [x, y] = points.screen.subarray(2 * rows[0], 2 * rows[0] + 2);
      const radius = pileRadius(points.radius, rows.length);
      const all = this.sliced.slices[pile];
      const slices = radius < LEAST_SLICED_RADIUS ? [all[all.length >> 1]] : all;
      const angle = (slice: number) => 2 * Math.PI * (slice / slices.length - 0.25);
      context.globalAlpha = 1 - (1 - points.opacity) ** rows.length;
      for (const shade of new Set(slices)) {
        context.fillStyle = cssColor(shade & BRIGHT ? shade ^ BRIGHT : blend(points.background, shade, points.dimmed));
        context.beginPath();
        context.moveTo(x, y);
        context.arc(x, y, radius, angle(slices.indexOf(shade)), angle(slices.lastIndexOf(shade) + 1));
        context.fill();
      }
    });
  }
}
