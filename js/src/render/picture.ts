/** The map and its legend as a PNG file. */
import { shortened } from "../geometry/names";
import { categoryCounts, cssColor, type Ramp } from "../state/coloring";
import { formatOnRamp } from "../state/format";
import { barEnds, type Entry, rampEntries } from "../state/legend";
import type { Store } from "../state/store";
import type { Stage } from "./stage";
import { context2d } from "./theme";

const RATIO = 2;
const COLUMN = 200;
const LINE = 19;
const TOP = 48;
const MOST_COLUMNS = 12;
const BAR_LENGTH = 160;

type Key = Pick<Entry, "label" | "color">;

function fitted(context: CanvasRenderingContext2D, text: string): string {
  return shortened(text, (part) => context.measureText(part).width <= COLUMN - 24);
}

function drawKeys(context: CanvasRenderingContext2D, keys: Key[], lines: number) {
  const ink = context.fillStyle;
  keys.forEach(({ label, color }, i) => {
    const x = COLUMN * Math.floor(i / lines);
    const y = TOP + LINE * (i % lines);
    context.fillStyle = color;
    context.beginPath();
    context.arc(x + 5, y, 4.5, 0, 2 * Math.PI);
    context.fill();
    context.fillStyle = ink;
    context.fillText(fitted(context, label), x + 16, y);
  });
}

/** Draws the bar, if there is one, and moves the origin down past it. */
function drawBar(context: CanvasRenderingContext2D, ramp: Ramp) {
  const ends = barEnds(ramp);
  if (!ends) return;
  context.fillText(formatOnRamp(ramp, ends[1]), 20, TOP);
  context.fillText(formatOnRamp(ramp, ends[0]), 20, TOP + BAR_LENGTH);
  const gradient = context.createLinearGradient(0, TOP + BAR_LENGTH, 0, TOP);
  for (const [i, color] of ramp.palette.entries()) gradient.addColorStop(i / (ramp.palette.length - 1), color);
  context.save();
  context.fillStyle = gradient;
  context.fillRect(0, TOP, 12, BAR_LENGTH);
  context.restore();
  context.translate(0, BAR_LENGTH + 1.5 * LINE);
}

function keysOf(store: Store): Key[] {
  const coloring = store.coloring.peek();
  if (coloring.kind === "none") return [];
  if (coloring.kind !== "categories") return rampEntries(coloring, store.onMap.peek());
  const counts = categoryCounts(coloring, store.onMap.peek());
  return coloring.labels.flatMap((label, code) => (counts[code] > 0 ? { label, color: coloring.palette[code] } : []));
}

export function savePicture(store: Store, stage: Stage): void {
  const { width, height } = stage.size;
  const coloring = store.coloring.peek();
  const keys = keysOf(store);
  const lines = Math.max(1, Math.floor((height - TOP) / LINE));
  const columns = coloring.kind === "none" ? 0 : Math.min(MOST_COLUMNS, Math.ceil(keys.length / lines) || 1);

  const canvas = document.createElement("canvas");
  canvas.width = Math.round((width + columns * COLUMN) * RATIO);
  canvas.height = Math.round(height * RATIO);
  const context = context2d(canvas);
  const theme = stage.paintInto(context, RATIO);
  if (coloring.kind !== "none") {
    context.translate(width, 0);
    context.fillStyle = cssColor(theme.background);
    context.fillRect(-1, 0, columns * COLUMN + 2, height + 1);
    context.fillStyle = theme.text;
    context.textBaseline = "middle";
    context.font = `600 12px ${theme.font}`;
    context.fillText(fitted(context, coloring.name), 0, TOP - 24);
    context.font = `12px ${theme.font}`;
    if (coloring.kind !== "categories") drawBar(context, coloring);
    drawKeys(context, keys, lines);
  }
  Object.assign(document.createElement("a"), {
    href: canvas.toDataURL("image/png"),
    download: "embedding.png",
  }).click();
}
