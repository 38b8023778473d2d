import { computed, signal } from "@preact/signals-core";
import { DIMMED } from "../../protocol/generated";
import { firstRows } from "../../state/mask";
import { Motion } from "../../state/motion";
import type { Store } from "../../state/store";
import type { Point, Size } from "../geometry/camera";
import type { Box } from "../geometry/names";
import { automaticOpacity, automaticRadius, isFew, pixelRatio } from "../geometry/sizing";
import { type DrawnName, Names } from "./names";
import { Overlay } from "./overlay";
import { Piles } from "./piles";
import { drawPlaced } from "./placed";
import { type Points, Raster } from "./raster";
import { context2d, readTheme, type Theme } from "./theme";
import { Thumbnails } from "./thumbnails";

/** The map counts as moving for this long after it last did, so that quality does not flicker between frames. */
const SETTLE_MS = 250;
/** Names keep clear of up to this many new rows. More would leave no room for any. */
const MOST_AVOIDED = 300;
const NO_ROWS = new Uint8Array();

/** The canvas and its drawing loop, which runs only while something changes and the view can be seen. */
export class Stage {
  readonly motion = new Motion();
  /** The outline being drawn. The map holds still while there is one. */
  readonly brush = signal<readonly Point[] | null>(null);
  readonly following = signal(true);
  /** Counts the times that the points have moved. */
  readonly moves = signal(0);
  /** The emphasised rows, if they are few enough to get a mark each. */
  readonly marked = computed(() => {
    const { emphasis, emphasised, mapped } = this.store;
    return emphasis.value && isFew(emphasised.value, mapped.value) ? firstRows(emphasis.value, emphasised.value) : [];
  });
  readonly names: Names;
  readonly hoveredName = signal<DrawnName | null>(null);
  readonly renaming = signal<DrawnName | null>(null);
  readonly thumbnails: Thumbnails;
  size: Size = { width: 0, height: 0 };
  theme: Theme | null = null;
  /** Where the new rows were last drawn. */
  placedOnScreen: Float32Array = new Float32Array();
  /** The stages that pan and zoom together, this one among them. They have one map and one size. */
  sharingCamera: readonly Stage[] = [this];

  private readonly reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
  private readonly raster = new Raster();
  /** The points alone, so that a hover or a brush does not draw them again. */
  private readonly layer = document.createElement("canvas");
  private image = new ImageData(1, 1);
  private readonly piles = new Piles();
  private request = 0;
  private tickedAt: number | null = null;
  private movedAt = -Infinity;
  private moving = false;
  private stale = true;
  /** Whether the picture was drawn at a lower resolution while it moved, and must be drawn again at rest. */
  private drawnCoarsely = false;

  constructor(
    private readonly store: Store,
    readonly canvas: HTMLCanvasElement,
  ) {
    const { traits } = store;
    this.names = new Names(store);
    this.thumbnails = new Thumbnails(store, () => this.schedule());
    store.on([store.ui.restyles, store.ui.visible], () => {
      this.theme = null;
      this.names.forget();
      this.restyle();
    });
    store.on([store.names, store.showNames, store.mapId], () => {
      this.names.forget();
      this.hoveredName.value = null;
      this.restyle();
    });
    store.on(
      [
        store.colors,
        store.emphasis,
        store.lensLit,
        store.mapped,
        store.underWay,
        store.showPictures,
        store.wanted("point_size"),
        store.wanted("opacity"),
      ],
      () => this.restyle(),
    );
    store.on([traits._frame, store.hoveredRow, store.pointedRow, store.lensRow, store.lens, this.brush], () =>
      this.schedule(),
    );
    store.on([store.placed], () => {
      this.motion.alsoInView = store.placed.value?.bounds ?? null;
      this.move();
    });
    const observer = new ResizeObserver(([{ contentRect }]) => this.resize(contentRect));
    observer.observe(canvas);
    store.lifetime.addEventListener("abort", () => {
      observer.disconnect();
      cancelAnimationFrame(this.request);
    });
  }

  pan(dx: number, dy: number): void {
    this.steer((motion) => motion.pan(dx, dy));
  }

  zoom(factor: number, anchor: Point = this.centre): void {
    this.steer((motion) => motion.zoomBy(factor, anchor));
  }

  reset(): void {
    this.steer((motion) => motion.refit(!this.reducedMotion.matches));
  }

  get centre(): Point {
    return [this.size.width / 2, this.size.height / 2];
  }

  get radius(): number {
    const chosen = this.store.wanted("point_size").peek();
    return chosen === null ? automaticRadius(this.store.mapped.peek(), this.motion.zoom, this.size) : chosen / 2;
  }

  get markRadius(): number {
    return Math.max(3.5, this.radius + 1);
  }

  get opacity(): number {
    return this.store.wanted("opacity").peek() ?? automaticOpacity(this.store.mapped.peek(), this.motion.zoom);
  }

  /** The map as it stands, at `ratio` pixels to a CSS pixel. */
  picture(ratio: number): HTMLCanvasElement {
    const canvas = document.createElement("canvas");
    canvas.width = Math.round(this.size.width * ratio);
    canvas.height = Math.round(this.size.height * ratio);
    this.theme ??= readTheme(this.canvas);
    const points = this.points(this.theme);
    this.drawLayer(points, pixelRatio(ratio, this.raster.drawn, points.radius, false));
    this.compose(context2d(canvas), ratio, this.theme, points);
    this.restyle();
    return canvas;
  }

  private steer(change: (motion: Motion) => void): void {
    for (const stage of this.sharingCamera) {
      change(stage.motion);
      stage.move();
    }
  }

  private resize({ width, height }: Size): void {
    if (width === 0 || height === 0) return;
    this.size = { width, height };
    this.motion.resize(this.size);
    this.move();
  }

  private move(): void {
    this.moving = true;
    this.schedule();
  }

  private restyle(): void {
    this.stale = true;
    this.schedule();
  }

  private schedule(): void {
    if (this.request || !this.store.ui.visible.peek() || this.store.lifetime.aborted) return;
    this.request = requestAnimationFrame((now) => this.tick(now));
  }

  private tick(now: number): void {
    this.request = 0;
    const elapsed = now - (this.tickedAt ?? now - 16);
    this.tickedAt = null;
    if (this.size.width === 0 || !this.store.ui.visible.peek()) return;
    const held = this.brush.peek() !== null;
    if (!held) this.advance(now, elapsed);
    const settled = now - this.movedAt > SETTLE_MS;
    this.theme ??= readTheme(this.canvas);
    const points = this.points(this.theme);
    if (this.stale || (this.drawnCoarsely && settled)) {
      if (this.motion.frame) this.piles.follow(this.motion.frame, now, settled && !this.store.underWay.peek());
      const crowd = this.raster.drawn || this.store.mapped.peek();
      this.drawLayer(points, pixelRatio(devicePixelRatio, crowd, points.radius, !settled));
      this.names.place(this.motion, this.size, now, settled);
      this.thumbnails.choose(this.motion.screen, this.size, now, settled && !this.store.underWay.peek());
      this.stale = false;
      this.drawnCoarsely = !settled;
    }
    this.present(this.theme, points);
    if ((this.moving && !held) || this.drawnCoarsely) {
      this.tickedAt = now;
      this.schedule();
    }
  }

  private advance(now: number, elapsed: number): void {
    const frame = this.store.frame.peek();
    if (frame && frame !== this.motion.frame) {
      const isNew = frame.mapId !== this.motion.frame?.mapId;
      this.motion.accept(frame, !this.reducedMotion.matches);
      const { camera } = this.store.traits._scene.peek();
      if (isNew && camera?.map === frame.mapId && !this.store.linked.peek()) this.motion.lookAt(camera);
      this.moving = true;
    }
    if (!this.moving) return;
    this.moving = this.motion.advance(elapsed);
    this.movedAt = now;
    this.stale = true;
    this.following.value = this.motion.following;
    this.moves.value++;
  }

  private points({ background }: Theme): Points {
    const { store, radius, opacity } = this;
    const chosen = store.emphasis.peek();
    // The playground's lens is open without a selection. Its map only fades a little, so that neighbours stand out.
    const emphasis = chosen ?? store.shown.peek() ?? (store.lensLit.peek() ? NO_ROWS : null);
    const dimmed = chosen ? DIMMED : 0.5;
    // The fewer the selected points, the larger they can be without crowding each other.
    const roomy = chosen ? 0.6 * automaticRadius(store.emphasised.peek(), 1, this.size) : 0;
    const emphasisRadius = store.wanted("point_size").peek() === null ? Math.max(radius, roomy) : radius;
    const { screen } = this.motion;
    return { screen, colors: store.colors.peek(), emphasis, dimmed, radius, emphasisRadius, opacity, background };
  }

  private drawLayer(points: Points, ratio: number): void {
    const width = Math.max(1, Math.round(this.size.width * ratio));
    const height = Math.max(1, Math.round(this.size.height * ratio));
    if (this.image.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      Object.assign(this.layer, { width, height });
    }
    this.raster.draw(this.image, ratio, points);
    const context = context2d(this.layer, { alpha: false });
    context.putImageData(this.image, 0, 0);
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.piles.draw(context, points);
    const placed = this.store.placed.peek();
    this.placedOnScreen = this.motion.onCanvas(placed?.xy ?? new Float32Array());
    if (placed && this.theme) drawPlaced(context, this.theme, this.placedOnScreen, placed.novelty);
  }

  private obstacles({ screen, radius }: Points): Box[] {
    const marks = this.marked.peek().map((row) => [row, this.markRadius]);
    const around = (places: Float32Array, i: number, reach: number) => ({
      x: places[2 * i],
      y: places[2 * i + 1],
      width: 2 * reach,
      height: 2 * reach,
    });
    const placed = this.placedOnScreen.length / 2;
    return [
      ...[...marks, ...this.piles.large(radius)].map(([row, reach]) => around(screen, row, reach)),
      ...Array.from({ length: placed <= MOST_AVOIDED ? placed : 0 }, (_, i) => around(this.placedOnScreen, i, 4)),
    ].filter(({ x }) => !Number.isNaN(x));
  }

  private present(theme: Theme, points: Points): void {
    const { canvas } = this;
    const width = Math.round(this.size.width * devicePixelRatio);
    const height = Math.round(this.size.height * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const overlay = this.compose(context2d(canvas), devicePixelRatio, theme, points);
    const hovered = this.store.hoveredRow.peek();
    if (hovered !== null) overlay.ring(hovered);
    const pointed = this.store.pointedRow.peek();
    if (pointed !== null && pointed !== hovered) overlay.beacon(pointed);
    const outline = this.brush.peek();
    if (outline) overlay.brush(outline);
  }

  private compose(context: CanvasRenderingContext2D, ratio: number, theme: Theme, points: Points): Overlay {
    const { store, size } = this;
    context.resetTransform();
    context.drawImage(this.layer, 0, 0, Math.round(size.width * ratio), Math.round(size.height * ratio));
    context.scale(ratio, ratio);
    const overlay = new Overlay(context, theme, points);
    overlay.marks(this.marked.peek(), this.markRadius);
    this.thumbnails.draw(context, points);
    this.names.draw(overlay, size, () => this.obstacles(points));
    const row = store.lensRow.peek();
    const neighborhood = store.lens.peek()?.value;
    if (row !== null && neighborhood) overlay.neighborhood(row, neighborhood);
    if (row !== null) overlay.ring(row);
    return overlay;
  }
}
