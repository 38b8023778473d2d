/** Where the names of categories go on the map. */
import {
  BREAK_BETWEEN_WORDS,
  BREAK_WITHIN_WORD,
  FEWEST_NAMES,
  MOST_COVERED,
  MOST_NAMES,
  MOVE_ACROSS,
  MOVE_ACROSS_COST,
  MOVE_DOWN,
  SPOT_RADIUS,
} from "../../protocol/generated";
import { clamp, type Size } from "./camera";

/** For each category, largest first, the rows at its densest spot. A name stands at their mean, to move smoothly. */
export type Anchors = Map<number, number[]>;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const CELL = SPOT_RADIUS / 1.5;
const REACH = 3;
const SAMPLE = 20_000;
const GOLDEN = 0.6180339887;

/** Broad names give way at a zoom that leaves about twenty of the others in sight, and no sooner than the first step. */
export function showsBroadNames(fineNames: number, zoom: number): boolean {
  return zoom < Math.max(1.3, Math.sqrt(fineNames / 20));
}

export function centreOf(screen: Float32Array, rows: readonly number[]): [number, number] {
  let x = 0;
  let y = 0;
  for (const row of rows) {
    x += screen[2 * row];
    y += screen[2 * row + 1];
  }
  return [x / rows.length, y / rows.length];
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/** A sample of the rows in sight, which takes in more of the small categories as the view narrows. */
function visibleMembers(screen: Float32Array, codes: Uint16Array, categories: number, size: Size): Anchors {
  const members: Anchors = new Map();
  // This stride reaches every row once, and evenly, where a short one could fall in step with the labels.
  let stride = Math.round(GOLDEN * codes.length);
  while (greatestCommonDivisor(stride, codes.length) > 1) stride++;
  for (let pick = 0, row = 0, found = 0; pick < codes.length && found < SAMPLE; pick++) {
    row = (row + stride) % codes.length;
    if (codes[row] >= categories) continue;
    const x = screen[2 * row];
    const y = screen[2 * row + 1];
    if (!(x >= 0 && x < size.width && y >= 0 && y < size.height)) continue;
    found++;
    const rows = members.get(codes[row]);
    if (rows) rows.push(row);
    else members.set(codes[row], [row]);
  }
  return members;
}

/** A name keeps its `previous` spot while that is nearly as dense as the best, or it would hop about a moving map. */
export function densestSpots(
  screen: Float32Array,
  codes: Uint16Array,
  categories: number,
  size: Size,
  previous?: Anchors,
): Anchors {
  const columns = Math.ceil(size.width / CELL) + 2 * REACH;
  const density = new Float32Array(columns * (Math.ceil(size.height / CELL) + 2 * REACH));
  const cellAt = (x: number, y: number) => (Math.floor(y / CELL) + REACH) * columns + Math.floor(x / CELL) + REACH;
  const cellOf = (row: number) => cellAt(screen[2 * row], screen[2 * row + 1]);
  const largest = [...visibleMembers(screen, codes, categories, size)].sort((a, b) => b[1].length - a[1].length);
  const anchors: Anchors = new Map();
  for (const [code, rows] of largest.slice(0, MOST_NAMES)) {
    density.fill(0);
    for (const row of rows) {
      const cell = cellOf(row);
      for (let dy = -REACH; dy <= REACH; dy++) {
        for (let dx = -REACH; dx <= REACH; dx++) {
          density[cell + dy * columns + dx] += (REACH + 1 - Math.abs(dx)) * (REACH + 1 - Math.abs(dy));
        }
      }
    }
    const peak = rows.reduce((best, row) => (density[cellOf(row)] > density[cellOf(best)] ? row : best));
    const kept = previous?.get(code);
    if (kept && density[cellAt(...centreOf(screen, kept))] >= 0.7 * density[cellOf(peak)]) {
      anchors.set(code, kept);
      continue;
    }
    const isNear = (row: number) =>
      Math.hypot(screen[2 * row] - screen[2 * peak], screen[2 * row + 1] - screen[2 * peak + 1]) < SPOT_RADIUS;
    anchors.set(code, rows.filter(isNear));
  }
  return anchors;
}

function apart(a: Box, b: Box): boolean {
  return Math.abs(a.x - b.x) >= (a.width + b.width) / 2 || Math.abs(a.y - b.y) >= (a.height + b.height) / 2;
}

/** The height of a line of a name, in pixels. */
export const NAME_LINE = 14;

const within = (reach: number) => Array.from({ length: 2 * reach + 1 }, (_, step) => (step - reach) * NAME_LINE);
const effort = ([dx, dy]: number[]) => Math.hypot(MOVE_ACROSS_COST * dx, dy);
/** The moves that a name may make to uncover an obstacle, the easiest to follow first. */
const MOVES = within(MOVE_ACROSS)
  .flatMap((dx) => within(MOVE_DOWN).map((dy) => [dx, dy]))
  .sort((a, b) => effort(a) - effort(b));

/**
 * Boxes are given by their centres. Each stays, moves up or down by its height, or is left out; earlier ones win.
 * An obstacle never removes one: the box moves a little further, or else lies over it.
 */
export function withoutOverlap<T extends Box>(boxes: readonly T[], size: Size, obstacles: readonly Box[] = []): T[] {
  const movedBy = (box: T, [dx, dy]: number[]): T => ({
    ...box,
    x: clamp(box.x + dx, box.width / 2, size.width - box.width / 2),
    y: clamp(box.y + dy, box.height / 2, size.height - box.height / 2),
  });
  const clearOf = (others: readonly Box[]) => (box: Box) => others.every((other) => apart(box, other));
  const placed: T[] = [];
  let room = MOST_COVERED * size.width * size.height;
  for (const box of boxes) {
    if (room < 0 && placed.length >= FEWEST_NAMES) break;
    const spot = [0, -box.height, box.height].map((dy) => movedBy(box, [0, dy])).find(clearOf(placed));
    if (!spot) continue;
    placed.push(spot);
    room -= box.width * box.height;
  }
  for (const [i, box] of placed.entries()) {
    if (clearOf(obstacles)(box)) continue;
    // The view draws no line from a name to its rows, so the name must stay beside them.
    const moves = MOVES.filter(([dx, dy]) => Math.abs(dx) <= box.width / 3 && Math.abs(dy) <= box.height);
    const reach = { ...box, width: 2 * box.width, height: 3 * box.height };
    const near = [...placed, ...obstacles].filter((other) => other !== box && !apart(reach, other));
    placed[i] = moves.map((move) => movedBy(box, move)).find(clearOf(near)) ?? box;
  }
  return placed;
}

type Fits = (text: string) => boolean;

/** No line is wider than this many characters, so a name of any length is quick to fit. */
const LONGEST_LINE = 60;
const MOST_LINES = 4;

export function shortened(text: string, fits: Fits): string {
  if (fits(text)) return text;
  const letters = [...text].slice(0, LONGEST_LINE);
  while (letters.length > 1 && !fits(`${letters.join("")}…`)) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}

/** One line, or two that break between words as evenly as they can. What is still too long ends in "…". */
export function wrapped(name: string, fits: Fits): string[] {
  if (fits(name)) return [name];
  const splits = [...name.slice(0, LONGEST_LINE).matchAll(/(?:[^\S\u00a0]|[_/-])+(?=.)/g)]
    .map(({ 0: gap, index }) => [name.slice(0, index + gap.length).trimEnd(), name.slice(index + gap.length)])
    .filter(([first]) => first && fits(first));
  // Words that should stay together are better parted than cut.
  if (!splits.length && name.includes("\u00a0")) return wrapped(name.replaceAll("\u00a0", " "), fits);
  // A break after a comma reads best, and one within a column's name worst.
  const awkwardness = (first: string) =>
    first.endsWith(",") ? 0 : /[_/-]$/.test(first) ? BREAK_WITHIN_WORD : BREAK_BETWEEN_WORDS;
  const unevenness = ([first, second]: string[]) => Math.abs(first.length - second.length) + awkwardness(first);
  const whole = splits.filter(([, second]) => fits(second)).sort((a, b) => unevenness(a) - unevenness(b));
  return (whole[0] ?? splits.at(-1) ?? [name]).map((line) => shortened(line, fits));
}

/** Like `wrapped`, but with more lines where the cut would leave it the same as the start of another name. */
export function toldApart(name: string, others: readonly string[], fits: Fits): string[] {
  const lines = wrapped(name, fits);
  const letters = (text: string) => text.replace(/[\s…]/g, "");
  const [shown, whole] = [letters(lines.join("")), letters(name)];
  const alike = shown !== whole && others.map(letters).some((other) => other !== whole && other.startsWith(shown));
  if (!alike) return lines;
  const all = brokenIntoLines(name.slice(0, MOST_LINES * LONGEST_LINE), fits).map((line) => line.trimEnd());
  return all.length > MOST_LINES ? lines : all;
}

/** The whole text, on as many lines as it takes. They break between words where they can. */
export function brokenIntoLines(text: string, fits: Fits): string[] {
  const lines = [""];
  const words = text.split(/(?<=[\s_/-])/);
  for (const piece of words.flatMap((word) => (fits(word) ? word : [...word]))) {
    if (fits(lines[lines.length - 1] + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines;
}
