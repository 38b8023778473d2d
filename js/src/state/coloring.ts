import { clamp } from "../map/geometry/camera";
import { UNEXPRESSED } from "../protocol/generated";
import { aligned, type CategoryColors, type Colors, type NameLayer as WireLayer } from "../protocol/wire";
import { has, type Mask } from "./mask";

/** Missing values are one more category, the last. */
export interface Categories {
  kind: "categories";
  name: string;
  labels: string[];
  palette: string[];
  codes: Uint16Array;
  /** For clusters: how deep the gap around each is, and whether that sets it apart. */
  separation?: number[];
  separate?: boolean[];
  /** For a cluster that is almost all of one batch: which. */
  one_batch?: (string | null)[];
}

export interface Ramp {
  kind: "numbers" | "dates";
  name: string;
  palette: string[];
  missing: string;
  /** Null where no row has a value. Its ends are equal where all have the same. */
  domain: [number, number] | null;
  values: Float64Array;
  /** Rows with a zero lack the gene. They are grey, and lie behind the others. */
  is_expression?: boolean;
}

export type Coloring = { kind: "none"; name: null; palette: string[] } | Categories | Ramp;

export function readColoring(colors: Colors): Coloring {
  if (colors.kind === "none") return { ...colors, name: null };
  if (colors.kind !== "categories") return { ...colors, values: new Float64Array(aligned(colors.values)) };
  const { name, labels, palette, missing, separation, separate, one_batch } = colors;
  return {
    kind: "categories",
    name,
    separation,
    separate,
    one_batch,
    labels: [...labels, "(missing)"],
    palette: [...labels.map((_, code) => palette[code % palette.length]), missing],
    codes: new Uint16Array(aligned(colors.codes)).map((code) => Math.min(code, labels.length)),
  };
}

/** `#rrggbb` as 0xrrggbb. */
function packed(hex: string): number {
  return Number.parseInt(hex.slice(1), 16);
}

/** Points of this colour lie behind all others. */
export const BEHIND = packed(UNEXPRESSED);

export function cssColor(color: number): string {
  return `#${color.toString(16).padStart(6, "0")}`;
}

export function blend(from: number, to: number, share: number): number {
  const channel = (shift: number) => {
    const low = (from >> shift) & 255;
    return Math.round(low + (((to >> shift) & 255) - low) * share) << shift;
  };
  return channel(16) | channel(8) | channel(0);
}

function interpolate(stops: readonly number[], share: number): number {
  const position = share * (stops.length - 1);
  return blend(stops[Math.floor(position)], stops[Math.ceil(position)], position % 1);
}

/** The colour that far along a colour bar. */
export function shadeAt({ palette }: Ramp, share: number): string {
  return cssColor(interpolate(palette.map(packed), share));
}

/** 0xrrggbb for each row. */
export function rowColors(coloring: Coloring, rows: number): Uint32Array {
  const colors = new Uint32Array(rows);
  const stops = coloring.palette.map(packed);
  if (coloring.kind === "none") return colors.fill(stops[0]);
  if (coloring.kind === "categories") return colors.map((_, row) => stops[coloring.codes[row]]);
  const shades = Array.from({ length: 257 }, (_, shade) => interpolate(stops, shade / 256));
  const missing = packed(coloring.missing);
  const [low, high] = coloring.domain ?? [0, 0];
  return colors.map((_, row) => {
    const value = coloring.values[row];
    if (Number.isNaN(value)) return missing;
    if (value === 0 && coloring.is_expression) return BEHIND;
    return shades[Math.round(256 * (value === low && low === high ? 0.5 : clamp((value - low) / (high - low), 0, 1)))];
  });
}

const GREY = 0xa6abb3;

export function greyedOut(colors: Uint32Array, except: Mask | null): Uint32Array {
  return except ? colors.map((color, row) => (has(except, row) ? color : GREY)) : colors;
}

export function categoryCounts({ codes, labels }: Categories, among: Mask): Uint32Array {
  const counts = new Uint32Array(labels.length);
  for (let row = 0; row < codes.length; row++) if (has(among, row)) counts[codes[row]]++;
  return counts;
}

/** The mean of the values that are present, or NaN. */
export function meanValue({ values }: Ramp, among: Mask): number {
  let sum = 0;
  let present = 0;
  for (let row = 0; row < values.length; row++) {
    if (!has(among, row) || !Number.isFinite(values[row])) continue;
    sum += values[row];
    present++;
  }
  return sum / present;
}

export interface NameLayer {
  labels: string[];
  codes: Uint16Array;
  examples: number[];
  broad?: NameLayer | null;
}

/** The names on the map are a layer of their own, and need not be those of the colours. */
export function readNames(colors: Colors): NameLayer | null {
  const read = ({ labels, codes, examples }: WireLayer): NameLayer => {
    const bytes = codes ?? (colors as CategoryColors).codes;
    return { labels, examples, codes: new Uint16Array(aligned(bytes)) };
  };
  const { names } = colors;
  return names ? { ...read(names), broad: names.broad && read(names.broad) } : null;
}
