/** The map and its legend as a PNG file. */
import { type Categories, categoryCounts, cssColor, type Ramp } from "../state/coloring";
import { formatOnRamp } from "../state/format";
import type { Store } from "../state/store";
import { shortened } from "./overlay";
import type { Stage } from "./stage";
import { context2d } from "./theme";

const RATIO = 2;
const COLUMN = 200;
const LINE = 19;
const TOP = 48;
const MOST_COLUMNS = 12;

function drawCategories(context: CanvasRenderingContext2D, coloring: Categories, codes: number[], lines: number) {
  const ink = context.fillStyle;
  codes.forEach((code, i) => {
    const x = COLUMN * Math.floor(i / lines);
    const y = TOP + LINE * (i % lines);
    context.fillStyle = coloring.palette[code];
    context.beginPath();
    context.arc(x + 5, y, 4.5, 0, 2 * Math.PI);
    context.fill();
    context.fillStyle = ink;
    context.fillText(shortened(coloring.labels[code]), x + 16, y, COLUMN - 24);
  });
}

function drawRamp(context: CanvasRenderingContext2D, ramp: Ramp) {
  const length = 160;
  context.fillText(formatOnRamp(ramp, ramp.domain[1]), 20, TOP);
  context.fillText(formatOnRamp(ramp, ramp.domain[0]), 20, TOP + length);
  const gradient = context.createLinearGradient(0, TOP + length, 0, TOP);
  for (const [i, color] of ramp.palette.entries()) gradient.addColorStop(i / (ramp.palette.length - 1), color);
  context.fillStyle = gradient;
  context.fillRect(0, TOP, 12, length);
}

export function savePicture(store: Store, stage: Stage): void {
  const { width, height } = stage.size;
  const coloring = store.coloring.peek();
  const counts = coloring.kind === "categories" ? categoryCounts(coloring, store.onMap.peek()) : [];
  const codes = [...counts.keys()].filter((code) => counts[code] > 0);
  const lines = Math.max(1, Math.floor((height - TOP) / LINE));
  const columns = coloring.kind === "none" ? 0 : Math.min(MOST_COLUMNS, Math.ceil(codes.length / lines) || 1);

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
    context.fillText(shortened(coloring.name), 0, TOP - 24);
    context.font = `12px ${theme.font}`;
    if (coloring.kind === "categories") drawCategories(context, coloring, codes, lines);
    else drawRamp(context, coloring);
  }
  Object.assign(document.createElement("a"), {
    href: canvas.toDataURL("image/png"),
    download: "embedding.png",
  }).click();
}
