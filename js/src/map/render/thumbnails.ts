import { DIMMED, PICTURE_FRAME, PICTURE_SIDE } from "../../protocol/generated";
import { aligned } from "../../protocol/wire";
import { blend, cssColor } from "../../state/coloring";
import { has } from "../../state/mask";
import type { Store } from "../../state/store";
import { newestOnly } from "../../state/timing";
import type { Point, Size } from "../geometry/camera";
import { spread } from "../geometry/spread";
import type { Points } from "./raster";

const REFRESH_MS = 400;
const GAP = 2;
const CLOSEST_WHILE_MOVING = 0.6;
const BATCH = 48;
const MOST_KEPT = 2000;

/** The pictures that stand for dots. Only those in sight are loaded, and one that is shown stays while it fits. */
export class Thumbnails {
  private chosen: number[] = [];
  private chosenAt = -Infinity;
  /** Null is a row whose picture is missing or broken. */
  private readonly loaded = new Map<number, HTMLImageElement | null>();
  private readonly enqueue = newestOnly();

  constructor(
    private readonly store: Store,
    private readonly onLoad: () => void,
  ) {}

  choose(screen: Float32Array, size: Size, now: number, settled: boolean): void {
    const { store } = this;
    if (!store.showPictures.peek()) this.chosen = [];
    if (!store.showPictures.peek() || !(settled || now - this.chosenAt > REFRESH_MS)) return;
    const [shown, bytes] = [store.shown.peek(), store.traits._pictured.peek()];
    const pictured = bytes && new Uint8Array(aligned(bytes));
    this.chosen = spread(screen, size, PICTURE_SIDE + GAP, {
      first: [...this.chosen, ...(store.names.peek()?.examples ?? [])],
      hasPicture: (row) =>
        this.loaded.get(row) !== null && (!shown || has(shown, row)) && (!pictured || has(pictured, row)),
      closest: settled ? 1 : CLOSEST_WHILE_MOVING,
    });
    this.chosenAt = now;
    this.enqueue(() => this.load());
  }

  /** The row whose picture covers this point. */
  rowAt(screen: Float32Array, [x, y]: Point): number | null {
    const covers = (row: number) =>
      this.loaded.get(row) &&
      Math.max(Math.abs(screen[2 * row] - x), Math.abs(screen[2 * row + 1] - y)) <= PICTURE_SIDE / 2;
    return this.chosen.findLast(covers) ?? null;
  }

  draw(context: CanvasRenderingContext2D, { screen, colors, emphasis, background }: Points): void {
    for (const row of this.chosen) {
      const image = this.loaded.get(row);
      if (!image) continue;
      const scale = (PICTURE_SIDE - 2 * PICTURE_FRAME) / Math.max(image.width, image.height);
      const [width, height] = [scale * image.width, scale * image.height];
      const [left, top] = [screen[2 * row] - width / 2, screen[2 * row + 1] - height / 2];
      const strength = emphasis && this.store.emphasis.peek() && !has(emphasis, row) ? DIMMED : 1;
      context.fillStyle = cssColor(blend(background, colors[row], strength));
      context.beginPath();
      const frame = PICTURE_FRAME;
      context.roundRect(left - frame, top - frame, width + 2 * frame, height + 2 * frame, frame + 1);
      context.fill();
      context.fillStyle = cssColor(background);
      context.fillRect(left, top, width, height);
      context.globalAlpha = strength;
      context.drawImage(image, left, top, width, height);
      context.globalAlpha = 1;
    }
  }

  private async load(): Promise<void> {
    const rows = this.chosen.filter((row) => !this.loaded.has(row)).slice(0, BATCH);
    // Without an answer the dots stay, and the next move asks again.
    const urls = rows.length > 0 && (await this.store.ask({ type: "pictures", rows }).catch(() => null));
    if (!urls) return;
    const images = await Promise.all(urls.map(decoded));
    for (const [place, row] of rows.entries()) this.loaded.set(row, images[place]);
    for (const row of this.loaded.keys()) {
      if (this.loaded.size <= MOST_KEPT) break;
      if (!this.chosen.includes(row)) this.loaded.delete(row);
    }
    this.onLoad();
    this.enqueue(() => this.load());
  }
}

/** Anything but a data URL could make a stand-alone page call out to the network. */
async function decoded(url: string | null): Promise<HTMLImageElement | null> {
  if (!url?.startsWith("data:image/")) return null;
  const image = Object.assign(new Image(), { src: url });
  return image.decode().then(
    () => image,
    () => null,
  );
}
