/** What is drawn over the points, in CSS pixels. */
import { clamp, type Point, type Size } from "../geometry/camera";
import { type Anchors, centreOf, withoutOverlap } from "../geometry/names";
import { cssColor } from "../state/coloring";
import { has } from "../state/mask";
import type { Neighborhood } from "../state/wire";
import type { Points } from "./raster";
import type { Theme } from "./theme";

const LONGEST_NAME = 28;

export function shortened(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
}

export class Overlay {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly theme: Theme,
    private readonly points: Points,
  ) {
    context.lineJoin = "round";
  }

  names(anchors: Anchors, labels: readonly string[], size: Size): void {
    const { context, theme } = this;
    context.save();
    context.font = `600 12px ${theme.font}`;
    context.textAlign = "center";
    context.textBaseline = "middle";
    context.lineWidth = 3.5;
    context.strokeStyle = `${cssColor(theme.background)}e0`;
    context.fillStyle = theme.text;
    const { emphasis } = this.points;
    const boxes = [...anchors].flatMap(([code, rows]) => {
      const text = shortened(labels[code]);
      const width = context.measureText(text).width + 8;
      const [x, y] = centreOf(this.points.screen, rows);
      if (!(x >= 0 && x <= size.width && y >= 0 && y <= size.height)) return [];
      const dim = emphasis !== null && !rows.some((row) => has(emphasis, row));
      return { text, dim, x: clamp(x, width / 2, size.width - width / 2), y, width, height: 16 };
    });
    for (const { text, dim, x, y } of withoutOverlap(boxes)) {
      context.globalAlpha = dim ? 0.5 : 1;
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
    context.restore();
  }

  /** A spoke to each neighbour, and the neighbour itself, both as strong as its weight. */
  neighborhood(row: number, { rows, weights }: Neighborhood): void {
    const { context, theme, points } = this;
    const greatest = weights.reduce((a, b) => Math.max(a, b), 0);
    const lit = rows
      .map((neighbor, rank) => ({ neighbor, strength: Math.sqrt(weights[rank] / greatest) }))
      .filter(({ strength }) => strength > 0.05)
      .reverse();
    context.save();
    context.strokeStyle = theme.accent;
    for (const { neighbor, strength } of lit) {
      context.globalAlpha = 0.15 + 0.6 * strength;
      context.lineWidth = 0.5 + strength;
      context.beginPath();
      context.moveTo(...this.at(row));
      context.lineTo(...this.at(neighbor));
      context.stroke();
    }
    context.globalAlpha = 1;
    context.lineWidth = 0.75;
    context.strokeStyle = cssColor(theme.background);
    for (const { neighbor, strength } of lit) {
      this.disc(neighbor, Math.max(1.5, 0.8 * points.radius) + 3.5 * strength);
      context.stroke();
    }
    context.restore();
  }

  /** Singles out one point. */
  ring(row: number): void {
    const { context, theme } = this;
    this.disc(row, Math.max(4, this.points.radius + 2));
    context.lineWidth = 4;
    context.strokeStyle = cssColor(theme.background);
    context.stroke();
    context.lineWidth = 1.75;
    context.strokeStyle = theme.text;
    context.stroke();
  }

  brush(outline: readonly Point[]): void {
    const { context, theme } = this;
    context.save();
    context.beginPath();
    for (const point of outline) context.lineTo(...point);
    context.closePath();
    context.fillStyle = context.strokeStyle = theme.accent;
    context.lineWidth = 1.5;
    context.setLineDash([4, 3]);
    context.stroke();
    context.globalAlpha = 0.08;
    context.fill();
    context.restore();
  }

  private at(row: number): Point {
    return [this.points.screen[2 * row], this.points.screen[2 * row + 1]];
  }

  private disc(row: number, radius: number): void {
    const { context } = this;
    context.beginPath();
    context.arc(...this.at(row), radius, 0, 2 * Math.PI);
    context.fillStyle = cssColor(this.points.colors[row] ?? 0);
    context.fill();
  }
}
