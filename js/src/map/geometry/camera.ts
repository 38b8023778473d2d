export type Point = readonly [x: number, y: number];
export type Bounds = readonly [minX: number, minY: number, maxX: number, maxY: number];

export interface Size {
  width: number;
  height: number;
}

/** The map point at the centre of the canvas, and pixels per map unit: the same on both axes. y points up. */
export interface Camera {
  x: number;
  y: number;
  scale: number;
}

const MARGIN = 22;

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

export function joined(a: Bounds, b: Bounds | null): Bounds {
  return b ? [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])] : a;
}

export function fit([minX, minY, maxX, maxY]: Bounds, { width, height }: Size): Camera {
  const scale = Math.min(
    Math.max(1, width - 2 * MARGIN) / (maxX - minX),
    Math.max(1, height - 2 * MARGIN) / (maxY - minY),
  );
  return { x: (minX + maxX) / 2, y: (minY + maxY) / 2, scale: Number.isFinite(scale) ? scale : 1 };
}

export function panned(camera: Camera, dx: number, dy: number): Camera {
  return { x: camera.x - dx / camera.scale, y: camera.y + dy / camera.scale, scale: camera.scale };
}

/** Zooms so that whatever is under `anchor` stays there. */
export function zoomed(camera: Camera, factor: number, anchor: Point, size: Size): Camera {
  const dx = anchor[0] - size.width / 2;
  const dy = anchor[1] - size.height / 2;
  return panned({ ...panned(camera, -dx, -dy), scale: camera.scale * factor }, dx, dy);
}

/**
 * Eases towards `goal`, so that one moving outlier does not shake the whole map. It never lags far, since a new
 * t-SNE map grows a thousandfold within a second and must stay in view.
 */
export function followed(camera: Camera, goal: Camera, elapsed: number): Camera {
  const remaining = Math.exp(-elapsed / 140);
  const ratio = clamp((camera.scale / goal.scale) ** remaining, 0.75, 1.04);
  const lead = MARGIN / 2 / goal.scale;
  const dx = clamp((camera.x - goal.x) * remaining, -lead, lead);
  const dy = clamp((camera.y - goal.y) * remaining, -lead, lead);
  const arrived = Math.abs(ratio - 1) < 1e-3 && Math.hypot(dx, dy) * goal.scale < 0.25;
  return arrived ? goal : { x: goal.x + dx, y: goal.y + dy, scale: goal.scale * ratio };
}
