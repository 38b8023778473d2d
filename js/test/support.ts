import type { Frame } from "../src/state/frame";

/** Seeded numbers in [0, 1). */
export function random(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export function frameOf(xy: number[], { mapId = 0, sentAt = 0 } = {}): Frame {
  const axis = (first: number) => xy.filter((value, i) => i % 2 === first && !Number.isNaN(value));
  const bounds = [Math.min(...axis(0)), Math.min(...axis(1)), Math.max(...axis(0)), Math.max(...axis(1))] as const;
  return { sequence: 0, mapId, rows: xy.length / 2, bounds, sentAt, xy: Float32Array.from(xy) };
}

/** The bytes at an odd offset in a larger buffer, as a host may hand them over. */
export function misaligned(...parts: ArrayBufferView[]): DataView {
  const bytes = parts.flatMap((part) => [...new Uint8Array(part.buffer)]);
  return new DataView(Uint8Array.from([9, 9, 9, ...bytes, 9]).buffer, 3, bytes.length);
}
