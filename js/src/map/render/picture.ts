/** One map or several, with their legends, as a PNG file. */

import { SLICE_MARK, SLICE_NOTE } from "../../protocol/generated";
import { blend, cssColor, type Ramp } from "../../state/coloring";
import { formatCount, formatOnRamp } from "../../state/format";
import { barEnds, type Entry, legendEntries } from "../../state/legend";
import type { Store } from "../../state/store";
import { brokenIntoLines, shortened } from "../geometry/names";
import type { Stage } from "./stage";
import { context2d, readTheme, resolveColor, type Theme } from "./theme";

const RATIO = 2;
const LINE = 19;
const TOP = 24;
const INDENT = 18;
const GAP = 24;
const LONGEST_LINE = 340;
const MOST_KEYS = 300;
const BAR_LENGTH = 160;

export interface Subject {
  store: Store;
  stage: Stage;
  /** The lines above the map. */
  caption: readonly string[];
}

/** A piece of a legend, drawn with the middle of its first line at the origin. */
interface Block {
  width: number;
  height: number;
  draw(context: CanvasRenderingContext2D): void;
}

/** Sets text for a legend. A label is never cut, since two may differ only in their last word. */
class Typesetter {
  private readonly ruler = context2d(document.createElement("canvas"));

  constructor(private readonly theme: Theme) {}

  text(text: string, { color, bold }: { color?: string; bold?: boolean } = {}): Block {
    const font = `${bold ? 600 : 400} 12px ${this.theme.font}`;
    this.ruler.font = font;
    const widthOf = (line: string) => this.ruler.measureText(line).width;
    const lines = brokenIntoLines(text, (line) => widthOf(line) <= LONGEST_LINE);
    const indent = color ? INDENT : 0;
    const draw = (context: CanvasRenderingContext2D) => {
      Object.assign(context, { font, fillStyle: this.theme.text, textBaseline: "middle" });
      for (const [i, line] of lines.entries()) context.fillText(line, indent, LINE * i);
      if (!color) return;
      context.fillStyle = color;
      context.beginPath();
      context.arc(6, 0, 4.5, 0, 2 * Math.PI);
      context.fill();
    };
    return { width: indent + Math.max(...lines.map(widthOf)), height: LINE * lines.length, draw };
  }

  bar(ramp: Ramp): Block[] {
    const ends = barEnds(ramp)?.map((end) => this.text(formatOnRamp(ramp, end)));
    if (!ends) return [];
    const [low, high] = ends;
    const draw = (context: CanvasRenderingContext2D) => {
      const gradient = context.createLinearGradient(0, BAR_LENGTH, 0, 0);
      for (const [i, color] of ramp.palette.entries()) gradient.addColorStop(i / (ramp.palette.length - 1), color);
      context.fillStyle = gradient;
      context.fillRect(0, 0, 12, BAR_LENGTH);
      context.translate(INDENT, 0);
      high.draw(context);
      context.translate(0, BAR_LENGTH);
      low.draw(context);
    };
    return [{ width: INDENT + Math.max(low.width, high.width), height: BAR_LENGTH + 1.5 * LINE, draw }];
  }

  legend(store: Store): Block[] {
    const coloring = store.coloring.peek();
    if (coloring.kind === "none") return [];
    const entries = legendEntries(coloring, store.onMap.peek());
    const isRamp = coloring.kind !== "categories";
    const textOf = ({ label, count, slice }: Entry) =>
      [label, isRamp && `(${formatCount(count)})`, slice && SLICE_MARK].filter(Boolean).join(" ");
    return [
      this.text(coloring.name, { bold: true }),
      ...(isRamp ? this.bar(coloring) : []),
      ...entries.slice(0, MOST_KEYS).map((entry) => this.text(textOf(entry), { color: entry.color })),
      ...(entries.some(({ slice }) => slice) ? [this.text(SLICE_NOTE)] : []),
      ...(entries.length > MOST_KEYS ? [this.text(`and ${formatCount(entries.length - MOST_KEYS)} more`)] : []),
    ];
  }
}

/** Fills columns of that height, each as wide as its widest block. Each legend begins a new one. */
function inColumns(legends: readonly Block[][], height: number) {
  const placed: { block: Block; x: number; y: number }[] = [];
  let width = 0;
  for (const blocks of legends) {
    let [x, y] = [width, TOP];
    for (const block of blocks) {
      if (y > TOP && y + block.height > height) [x, y] = [width, TOP + LINE];
      placed.push({ block, x, y });
      width = Math.max(width, x + block.width + GAP);
      y += block.height;
    }
  }
  return { placed, width };
}

export function savePicture(maps: readonly Subject[], columns = 1): void {
  const { size, canvas: firstCanvas } = maps[0].stage;
  const theme = readTheme(firstCanvas);
  const type = new Typesetter(theme);
  const top = LINE * Math.max(...maps.map(({ caption }) => caption.length));
  const cell = { width: Math.round(size.width), height: Math.round(size.height) + top };
  const height = cell.height * Math.ceil(maps.length / columns);
  const colorings = new Map(maps.map(({ store }) => [store.traits._colors.peek(), store]));
  const legends = inColumns(
    [...colorings.values()].map((store) => type.legend(store)),
    height,
  );

  const inset = maps.length > 1 ? GAP / 2 : 0;
  const canvas = document.createElement("canvas");
  canvas.width = Math.round((cell.width * columns + inset + legends.width) * RATIO);
  canvas.height = height * RATIO;
  const context = context2d(canvas);
  context.fillStyle = cssColor(theme.background);
  context.fillRect(0, 0, canvas.width, canvas.height);
  const moveTo = (x: number, y: number) => context.setTransform(RATIO, 0, 0, RATIO, RATIO * x, RATIO * y);
  for (const [i, { stage, caption }] of maps.entries()) {
    moveTo(cell.width * (i % columns), cell.height * Math.floor(i / columns));
    context.drawImage(stage.picture(RATIO), 0, top, cell.width, cell.height - top);
    const fits = (text: string) => context.measureText(text).width <= cell.width - GAP;
    for (const [line, text] of caption.entries()) {
      Object.assign(context, { font: `${line === 0 ? 600 : 400} 12px ${theme.font}`, fillStyle: theme.text });
      context.fillText(shortened(text, fits), GAP / 2, LINE * (line + 1) - 2);
    }
    // Without a border, the clusters of neighbouring maps would read as one map's.
    context.strokeStyle = cssColor(blend(theme.background, resolveColor(theme.text), 0.2));
    if (maps.length > 1) context.strokeRect(0.5, 0.5, cell.width - 1, cell.height - 1);
  }
  for (const { block, x, y } of legends.placed) {
    moveTo(cell.width * columns + inset + x, y);
    block.draw(context);
  }
  download(canvas);
}

function download(canvas: HTMLCanvasElement): void {
  const link = Object.assign(document.createElement("a"), {
    href: canvas.toDataURL("image/png"),
    download: "embedding.png",
  });
  // VS Code takes over downloads by listening for clicks on the document.
  document.body.append(link);
  link.click();
  link.remove();
}
