/** The table of rows on a stand-alone page, which has its cells only as text. */
import type { RowPage } from "./wire";

export type Field = [name: string, texts: string[]];

/** As the kernel writes a gap. */
export const MISSING = "missing";
const ALPHABET = new Intl.Collator(undefined, { numeric: true });

function asNumber(text: string): number {
  return text === "" ? NaN : Number(text.replace("∞", "Infinity"));
}

export function tableColumns(fields: readonly Field[]): RowPage["columns"] {
  return fields.map(([name, texts], place) => ({
    key: String(place),
    name,
    numeric: texts.every((text) => text === MISSING || !Number.isNaN(asNumber(text))),
  }));
}

/** Ties keep their order, and gaps come last either way. */
export function sortedRows(rows: readonly number[], texts: readonly string[], numeric: boolean, descending: boolean) {
  const numbers = numeric ? texts.map(asNumber) : null;
  const compare = (a: number, b: number) => (numbers ? numbers[a] - numbers[b] : ALPHABET.compare(texts[a], texts[b]));
  const present = rows.filter((row) => texts[row] !== MISSING);
  present.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
  return present.concat(rows.filter((row) => texts[row] === MISSING));
}
