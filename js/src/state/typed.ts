/** Numbers as people type them into a box. */

export interface Limits {
  least: number;
  most: number | null;
  whole: boolean;
}

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** Text such as "1,000", which means a thousand in some countries and one in others. */
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}(,\d{3})+$/;

/** Without a value the text is refused, and the note says why. */
export function readTyped(typed: string, { least, most, whole }: Limits): { value?: number; note?: string } {
  const text = typed.trim();
  if (text === "") return {};
  if (AMBIGUOUS.test(text)) return { note: "Leave out the comma, or use a point" };
  const pointed = text.replace(",", ".");
  const value = Number(pointed);
  if (!NUMBER.test(pointed) || !Number.isFinite(value)) return { note: "Not a number" };
  if (value < least) return { note: `Must be at least ${boxText(least)}` };
  if (most !== null && value > most) return { note: `Must be at most ${boxText(most)}` };
  if (whole && !Number.isInteger(value)) return { note: "Must be a whole number" };
  return pointed === text ? { value } : { value, note: `Read as ${boxText(value)}` };
}

/** Short enough for the box, and read back by `readTyped`. */
export function boxText(value: number): string {
  if (Math.abs(value) < 1e5) return String(Number(value.toPrecision(5)));
  return Number(value.toPrecision(2)).toExponential().replace("+", "");
}
