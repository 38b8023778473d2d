/** A set of rows, one bit each, as the selection travels. */
export type Mask = Uint8Array;
export type Combine = "replace" | "add" | "subtract" | "intersect";

export function has(mask: Mask, row: number): boolean {
  return ((mask[row >> 3] >> (row & 7)) & 1) === 1;
}

export function maskOf(rows: number, test: (row: number) => boolean): Mask {
  const mask = new Uint8Array((rows + 7) >> 3);
  for (let row = 0; row < rows; row++) if (test(row)) mask[row >> 3] |= 1 << (row & 7);
  return mask;
}

export function count(mask: Mask): number {
  let total = 0;
  for (let i = 0; i < mask.length; i++) for (let bits = mask[i]; bits; bits &= bits - 1) total++;
  return total;
}

export function firstRows(mask: Mask, most: number): number[] {
  const rows: number[] = [];
  for (let row = 0; row < 8 * mask.length && rows.length < most; row++) if (has(mask, row)) rows.push(row);
  return rows;
}

export function combined(current: Mask, picked: Mask, how: Combine): Mask {
  if (how === "replace") return picked;
  if (how === "intersect") return intersection(current, picked);
  return picked.map((bits, i) => (how === "add" ? current[i] | bits : current[i] & ~bits));
}

export function intersection(a: Mask, b: Mask): Mask {
  return a.map((bits, i) => bits & b[i]);
}

export function sameRows(a: Mask, b: Mask): boolean {
  return a.length === b.length && a.every((bits, i) => bits === b[i]);
}

export function combineFor(event: { shiftKey: boolean; altKey: boolean }): Combine {
  if (event.altKey) return event.shiftKey ? "intersect" : "subtract";
  return event.shiftKey ? "add" : "replace";
}

/** JSON has no bytes, and not every host passes a message's buffers on. */
export function toBase64(mask: Mask): string {
  return btoa(Array.from(mask, (byte) => String.fromCharCode(byte)).join(""));
}

export function fromBase64(base64: string): Mask {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
}
