import type { Bounds } from "../map/geometry/camera";
import { aligned } from "../protocol/wire";

export interface Header {
  sequence: number;
  mapId: number;
  rows: number;
  bounds: Bounds;
  sentAt: number;
}

export interface Frame extends Header {
  /** x and y of each row in turn; NaN off the map. */
  xy: Float32Array;
}

const HEADER_BYTES = 40;
const OFF_THE_MAP = 65535;

export function readHeader(bytes: DataView): Header | null {
  if (bytes.byteLength < HEADER_BYTES) return null;
  const float = (offset: number) => bytes.getFloat32(offset, true);
  return {
    sequence: bytes.getUint32(0, true),
    mapId: bytes.getUint32(4, true),
    rows: bytes.getUint32(8, true),
    bounds: [float(16), float(20), float(24), float(28)],
    sentAt: bytes.getFloat64(32, true),
  };
}

export function readFrame(bytes: DataView): Frame | null {
  const header = readHeader(bytes);
  if (!header) return null;
  const body = aligned(bytes, HEADER_BYTES);
  if (bytes.getUint32(12, true) === 4) return { ...header, xy: new Float32Array(body) };
  const packed = new Uint16Array(body);
  const xy = new Float32Array(packed.length);
  for (const axis of [0, 1]) {
    const low = header.bounds[axis];
    const step = (header.bounds[axis + 2] - low) / (OFF_THE_MAP - 1);
    for (let i = axis; i < xy.length; i += 2) xy[i] = packed[i] === OFF_THE_MAP ? NaN : low + step * packed[i];
  }
  return { ...header, xy };
}
