import type { Coloring, Ramp } from "./coloring";

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export function formatCount(count: number): string {
  return WHOLE.format(count);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** For a name that may wrap: "sex = female" stays on one line. */
export function keptTogether(name: string): string {
  return name.replaceAll(" = ", "\u00a0=\u00a0");
}

/** Only none is 0% and only all is 100%. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.005) return "<1%";
  return `${share < 1 - 1e-9 ? Math.min(99, Math.round(100 * share)) : 100}%`;
}

export function onAndOff(onMap: number, offMap: number): string {
  return `${formatCount(onMap)} on the map, ${formatCount(offMap)} off it`;
}

export function formatNumber(value: number, digits = 3): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e12)) return value.toExponential(digits - 1);
  // Years read badly with a separator.
  if (size >= 10 ** digits) return size < 1e4 ? value.toFixed(0) : WHOLE.format(value);
  return String(Number(value.toPrecision(digits)));
}

/** With the decimals that give the largest number of its column three digits. */
export function formatAlike(value: number, largest: number): string {
  if (!(largest >= 1e-3 && largest < 1e3)) return formatNumber(value);
  return value.toFixed(2 - Math.floor(Math.log10(largest)));
}

function formatDate(milliseconds: number, withTime: boolean): string {
  const date = new Date(milliseconds);
  if (Number.isNaN(date.getTime())) return "(out of range)";
  const [day, time] = date.toISOString().split("T");
  return withTime && !time.startsWith("00:00:00") ? `${day} ${time.slice(0, 8)}` : day;
}

const WEEK = 7 * 24 * 3600 * 1000;

/** A value on a colour bar, with enough digits to tell the bar's ends apart. */
export function formatOnRamp({ kind, domain }: Ramp, value: number): string {
  const [low, high] = domain ?? [0, 0];
  if (Number.isNaN(value)) return "(missing)";
  if (kind === "dates") return formatDate(value, high - low < WEEK);
  const shared = high > low ? Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low))) : 3;
  return formatNumber(value, 3 + Math.min(12, Math.max(0, shared)));
}

/** As the kernel writes a cell: a number that was typed keeps all its digits, and a computed one is cut short. */
export function formatCell(value: number): string {
  if (Number(value.toPrecision(13)) === value) return String(value);
  return String(Number(Math.abs(value) >= 1e4 && Math.abs(value) < 1e15 ? value.toFixed(2) : value.toPrecision(6)));
}

export function formatColorValue(coloring: Coloring, row: number): string {
  if (coloring.kind === "none") return "";
  if (coloring.kind === "categories") return coloring.labels[coloring.codes[row]];
  const value = coloring.values[row];
  if (Number.isNaN(value)) return "(missing)";
  return coloring.kind === "dates" ? formatDate(value, true) : formatCell(value);
}
