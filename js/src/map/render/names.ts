import type { NameLayer } from "../../state/coloring";
import { has } from "../../state/mask";
import type { Motion } from "../../state/motion";
import type { Store } from "../../state/store";
import type { Point, Size } from "../geometry/camera";
import { type Anchors, type Box, densestSpots, showsBroadNames } from "../geometry/names";
import type { Lettering, Overlay } from "./overlay";

const REFRESH_MS = 500;

/** A name as it stands on the canvas. */
export interface DrawnName extends Box {
  label: string;
  isBroad: boolean;
  /** A cluster's most central row. */
  example: number | undefined;
  holds(row: number): boolean;
}

/** The names on one map: the broad ones from afar, and the others once it is zoomed in. */
export class Names {
  private layer: NameLayer | null = null;
  private anchors: Anchors | undefined;
  private anchoredAt = 0;
  private readonly lettering: Lettering = new Map();
  private drawn: (Box & { code: number })[] = [];

  constructor(private readonly store: Store) {}

  forget(): void {
    this.anchors = undefined;
    this.drawn = [];
    this.lettering.clear();
  }

  place({ screen, zoom, following }: Motion, size: Size, now: number, settled: boolean): void {
    const names = this.store.showNames.peek() ? this.store.names.peek() : null;
    const layer = names?.broad && showsBroadNames(names.labels.length, zoom) ? names.broad : names;
    if (layer !== this.layer) this.forget();
    this.layer = layer;
    if (!layer || !(settled || !this.anchors || now - this.anchoredAt > REFRESH_MS)) return;
    const named = layer.labels.length;
    const shown = this.store.shown.peek();
    const codes = shown ? layer.codes.map((code, row) => (has(shown, row) ? code : named)) : layer.codes;
    // A whole map at rest always looks the same, however it got there.
    this.anchors = densestSpots(screen, codes, named, size, settled && following ? undefined : this.anchors);
    this.anchoredAt = now;
  }

  draw(overlay: Overlay, size: Size, obstacles: () => readonly Box[]): void {
    if (this.anchors && this.layer)
      this.drawn = overlay.names(this.anchors, this.layer.labels, this.lettering, size, obstacles());
  }

  at([x, y]: Point): DrawnName | null {
    const { layer } = this;
    const box = this.drawn.find(
      (each) => Math.abs(each.x - x) < each.width / 2 && Math.abs(each.y - y) < each.height / 2,
    );
    if (!box || !layer) return null;
    return {
      ...box,
      label: layer.labels[box.code],
      isBroad: layer === this.store.names.peek()?.broad,
      example: layer.examples[box.code],
      holds: (row) => layer.codes[row] === box.code,
    };
  }
}
