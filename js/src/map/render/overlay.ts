/** What is drawn over the points, in CSS pixels. */

import { NAME_WIDTH_EM } from "../../protocol/generated";
import type { Neighborhood } from "../../protocol/wire";
import { cssColor } from "../../state/coloring";
import { keptTogether } from "../../state/format";
import { has } from "../../state/mask";
import type { Point, Size } from "../geometry/camera";
import { type Anchors, type Box, centreOf, NAME_LINE, toldApart, withoutOverlap } from "../geometry/names";
import type { Points } from "./raster";
import type { Theme } from "./theme";

/** Past this many names, or this many letters in all, they are set smaller. */
const MUCH = { names: 24, letters: 240 };

/** Each name's lines and width, kept for as long as the names and the font stay the same. */
export type Lettering = Map<number, { lines: string[]; width: number }>;

export class Overlay {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly theme: Theme,
    private readonly points: Points,
  ) {
    context.lineJoin = "round";
  }

  /** Names keep clear of the `obstacles` where they can. Returns where they went. */
  names(
    anchors: Anchors,
    labels: readonly string[],
    lettering: Lettering,
    size: Size,
    obstacles: readonly Box[],
  ): (Box & { code: number })[] {
    const { context, theme } = this;
    context.save();
    const crowded = labels.length > MUCH.names || labels.join("").length > MUCH.letters;
    const fontSize = crowded ? 10.5 : 12;
    context.font = `600 ${fontSize}px ${theme.font}`;
    context.textAlign = "center";
    context.textBaseline = "middle";
    context.lineWidth = 3.5;
    context.strokeStyle = `${cssColor(theme.background)}e0`;
    context.fillStyle = theme.text;
    const { emphasis } = this.points;
    const widthOf = (text: string) => context.measureText(text).width;
    const inSight = [...anchors.keys()].map((code) => labels[code]);
    const letter = (code: number) => {
      const lines = toldApart(keptTogether(labels[code]), inSight, (text) => widthOf(text) <= NAME_WIDTH_EM * fontSize);
      return { lines, width: Math.max(...lines.map(widthOf)) + 10 };
    };
    const boxes = [...anchors].flatMap(([code, rows]) => {
      const [x, y] = centreOf(this.points.screen, rows);
      if (!(x >= 0 && x <= size.width && y >= 0 && y <= size.height)) return [];
      const name = lettering.get(code) ?? letter(code);
      lettering.set(code, name);
      const dim = emphasis !== null && !rows.some((row) => has(emphasis, row));
      return { ...name, code, dim, x, y, height: NAME_LINE * name.lines.length + 4 };
    });
    boxes.sort((a, b) => Number(a.dim) - Number(b.dim));
    const placed = withoutOverlap(boxes, size, obstacles);
    for (const { lines, dim, x, y } of placed) {
      context.globalAlpha = dim ? 0.4 : 1;
      const top = y - (NAME_LINE * (lines.length - 1)) / 2;
      for (const [i, line] of lines.entries()) context.strokeText(line, x, top + NAME_LINE * i);
      for (const [i, line] of lines.entries()) context.fillText(line, x, top + NAME_LINE * i);
    }
    context.restore();
    return placed;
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

  /** The outline lets a pale colour stand out as well as a strong one. */
  marks(rows: readonly number[], radius: number): void {
    const { context, theme } = this;
    context.lineWidth = 1.25;
    context.strokeStyle = theme.text;
    for (const row of rows) {
      this.disc(row, radius);
      context.stroke();
    }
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

  /** Leads the eye to a point from a list, which may be far from it. */
  beacon(row: number): void {
    const { context, theme } = this;
    context.save();
    context.beginPath();
    context.arc(...this.at(row), Math.max(15, this.points.radius + 10), 0, 2 * Math.PI);
    context.fillStyle = context.strokeStyle = theme.accent;
    context.lineWidth = 1.5;
    context.stroke();
    context.globalAlpha = 0.2;
    context.fill();
    context.restore();
    this.ring(row);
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
