import {
  type Bounds,
  type Camera,
  clamp,
  fit,
  followed,
  joined,
  type Point,
  panned,
  type Size,
  zoomed,
} from "../map/geometry/camera";
import { nearest } from "../map/geometry/pick";
import type { Frame } from "./frame";

const MORPH_MS = 750;
const RESET_MS = 300;
const LEAST_ZOOM = 0.25;
const MOST_ZOOM = 5000;

type Viewpoint = { x: number; y: number; zoom: number };

function ease(t: number): number {
  return t * t * (3 - 2 * t);
}

function between(from: Bounds, to: Bounds, t: number): Bounds {
  const at = (i: number) => from[i] * (1 - t) + to[i] * t;
  return [at(0), at(1), at(2), at(3)];
}

/**
 * Where each point is on the canvas now. Frames of one map are tweened in the map's units. Two maps share no units,
 * so a morph blends canvas positions instead. There is no clock here: the map holds still unless it is advanced.
 */
export class Motion {
  /** x and y of each row in CSS pixels; NaN off the map. Picking reads this, so it picks what the user sees. */
  screen = new Float32Array(0);
  /** Whether the camera keeps the whole map in view. */
  following = true;
  /** 1 when the whole map just fits. */
  zoom = 1;
  frame: Frame | null = null;
  /** What the camera must hold besides the frame. */
  alsoInView: Bounds | null = null;

  private size: Size = { width: 1, height: 1 };
  private camera: Camera | null = null;
  /** While the map moves under a camera that the user has set, this row keeps its place and the zoom stays. */
  private anchor: { row: number; at: Point; zoom: number } | null = null;
  private tween = { from: new Float32Array(0), bounds: [0, 0, 0, 0] as Bounds, t: 1, duration: 1 };
  private morph: { from: Float32Array; t: number; duration: number } | null = null;

  resize(size: Size): void {
    this.size = size;
    this.anchor = null;
    if (this.following) this.camera = null;
  }

  accept(frame: Frame, animate: boolean): void {
    const previous = this.frame;
    if (previous?.mapId === frame.mapId) this.anchor ??= this.anchorInView(previous);
    this.frame = frame;
    const sameRows = previous?.rows === frame.rows;
    if (!sameRows) this.screen = new Float32Array(frame.xy.length);
    if (!sameRows || previous.mapId !== frame.mapId) {
      this.refit(animate && sameRows, MORPH_MS);
    } else if (animate) {
      const { from, bounds, t } = this.tween;
      for (let i = 0; i < from.length; i++) {
        const shown = from[i] * (1 - t) + previous.xy[i] * t;
        from[i] = Number.isNaN(shown) ? frame.xy[i] : shown;
      }
      // A little longer than the gap between frames, so that the points do not halt before the next one arrives.
      const duration = clamp(1.3 * (frame.sentAt - previous.sentAt), 30, 400);
      this.tween = { from, bounds: between(bounds, previous.bounds, t), t: 0, duration };
      return;
    } else if (this.following) {
      this.camera = null;
    }
    this.tween = { from: frame.xy.slice(), bounds: frame.bounds, t: 1, duration: 1 };
  }

  pan(dx: number, dy: number): void {
    if (!this.camera) return;
    this.following = false;
    this.anchor = null;
    this.camera = panned(this.camera, dx, dy);
  }

  zoomBy(factor: number, anchor: Point): void {
    if (!this.camera) return;
    this.following = false;
    this.anchor = null;
    const zoom = clamp(this.zoom * factor, Math.min(LEAST_ZOOM, this.zoom), Math.max(MOST_ZOOM, this.zoom));
    this.camera = zoomed(this.camera, zoom / this.zoom, anchor, this.size);
    this.zoom = zoom;
  }

  /** Where the user has panned and zoomed to, in terms that suit a canvas of any size. */
  get viewpoint(): Viewpoint | null {
    return this.following || !this.camera ? null : { x: this.camera.x, y: this.camera.y, zoom: this.zoom };
  }

  lookAt({ x, y, zoom }: Viewpoint): void {
    if (!this.frame) return;
    this.following = false;
    this.camera = { x, y, scale: zoom * fit(joined(this.frame.bounds, this.alsoInView), this.size).scale };
  }

  /** Brings the whole map back into view, and follows it again. */
  refit(animate: boolean, duration = RESET_MS): void {
    this.morph = animate ? { from: this.screen.slice(), t: 0, duration } : null;
    this.following = true;
    this.anchor = null;
    this.camera = null;
  }

  /** Moves on by `elapsed` ms, and says whether there is further to go. */
  advance(elapsed: number): boolean {
    const { frame, tween } = this;
    if (!frame) return false;
    tween.t = Math.min(1, tween.t + elapsed / tween.duration);
    const goal = fit(joined(between(tween.bounds, frame.bounds, tween.t), this.alsoInView), this.size);
    this.camera ??= goal;
    if (this.following) this.camera = followed(this.camera, goal, elapsed);
    else if (this.anchor) this.camera = this.holding(this.anchor.row, this.anchor.at, this.anchor.zoom * goal.scale);
    this.zoom = this.following ? 1 : this.camera.scale / goal.scale;
    this.project(frame.xy, this.camera);
    this.blendMorph(elapsed);
    return tween.t < 1 || this.morph !== null || (this.following && this.camera !== goal);
  }

  /** Where other places of the map are on the canvas. During a morph they are nowhere. */
  onCanvas(xy: Float32Array): Float32Array {
    const { camera, size } = this;
    if (!camera || this.morph) return new Float32Array();
    return xy.map((value, i) =>
      i % 2 === 0
        ? size.width / 2 + (value - camera.x) * camera.scale
        : size.height / 2 - (value - camera.y) * camera.scale,
    );
  }

  private anchorInView({ xy }: Frame): Motion["anchor"] {
    if (this.following || !this.camera) return null;
    this.project(xy, this.camera);
    const row = nearest(this.screen, [this.size.width / 2, this.size.height / 2], Infinity);
    return row === null ? null : { row, at: [this.screen[2 * row], this.screen[2 * row + 1]], zoom: this.zoom };
  }

  /** The camera that shows a row at this place on the canvas. */
  private holding(row: number, [atX, atY]: Point, scale: number): Camera {
    const { from, t } = this.tween;
    const [x, y] = [2 * row, 2 * row + 1].map((i) => from[i] * (1 - t) + (this.frame?.xy[i] ?? 0) * t);
    return panned({ x, y, scale }, atX - this.size.width / 2, atY - this.size.height / 2);
  }

  private project(to: Float32Array, { x, y, scale }: Camera): void {
    const { screen } = this;
    const { from, t } = this.tween;
    const centreX = this.size.width / 2;
    const centreY = this.size.height / 2;
    for (let i = 0; i < screen.length; i += 2) {
      screen[i] = centreX + (from[i] * (1 - t) + to[i] * t - x) * scale;
      screen[i + 1] = centreY - (from[i + 1] * (1 - t) + to[i + 1] * t - y) * scale;
    }
  }

  private blendMorph(elapsed: number): void {
    const { morph, screen } = this;
    if (!morph) return;
    morph.t += elapsed / morph.duration;
    if (morph.t >= 1) {
      this.morph = null;
      return;
    }
    const remaining = 1 - ease(morph.t);
    for (let i = 0; i < screen.length; i++) {
      if (!Number.isNaN(morph.from[i])) screen[i] += (morph.from[i] - screen[i]) * remaining;
    }
  }
}
