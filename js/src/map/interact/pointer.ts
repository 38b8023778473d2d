import { type Combine, combineFor } from "../../state/mask";
import { newGesture } from "../../state/requests";
import type { Store } from "../../state/store";
import type { Tool } from "../../state/ui";
import { clamp, type Point } from "../geometry/camera";
import { nearest, rectangle } from "../geometry/pick";
import type { DrawnName } from "../render/names";
import type { Stage } from "../render/stage";
import { reachOf, rowAt, selectInside, selectNearest } from "./select";

interface Drag {
  tool: Tool;
  how: Combine;
  path: Point[];
  /** A closed loop ends where it began, so only the length of its path tells it from a click. */
  length: number;
}

const LONGEST_CLICK = 5;
const PLACED_REACH = 6;
const DOUBLE_CLICK_MS = 500;

function distance(a: Point, b: Point): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** Brushing, panning, zooming and hovering, by mouse, pen or fingers. */
export class Pointer {
  private drag: Drag | null = null;
  private readonly pressed = new Map<number, Point>();
  private hovering: Point | null = null;
  /** The last click. Both clicks of a double click are one gesture. */
  private click: { at: number; point: Point; gesture: string } | null = null;

  constructor(
    private readonly store: Store,
    private readonly stage: Stage,
  ) {
    const { canvas } = stage;
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", () => this.cancel());
    canvas.addEventListener("blur", () => canvas.removeAttribute("data-by-pointer"));
    canvas.addEventListener("pointerleave", () => this.hover(null));
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.addEventListener("dblclick", (event) => this.doubleClick(event));
    canvas.addEventListener("mousedown", (event) => event.preventDefault());
    store.on([stage.moves], () => this.dropHoverIfLeft());
  }

  /** Abandons the drag, and says whether there was one. */
  cancel(): boolean {
    const dragging = this.drag !== null;
    this.drag = null;
    this.pressed.clear();
    this.stage.brush.value = null;
    return dragging;
  }

  private locate(event: MouseEvent): Point {
    // By proportion, since a slide show may scale the whole page.
    const { left, top, width, height } = this.stage.canvas.getBoundingClientRect();
    const { size } = this.stage;
    return [((event.clientX - left) * size.width) / width, ((event.clientY - top) * size.height) / height];
  }

  private press(event: PointerEvent): void {
    if (event.button > 1) return;
    const { canvas, brush } = this.stage;
    const point = this.locate(event);
    canvas.setPointerCapture(event.pointerId);
    canvas.focus({ preventScroll: true });
    // A browser treats focus that a script gives as keyboard focus, and would draw a focus ring.
    canvas.toggleAttribute("data-by-pointer", true);
    this.hover(null);
    if (event.isPrimary) this.pressed.clear();
    this.pressed.set(event.pointerId, point);
    const pans = event.button === 1 || event.ctrlKey || event.metaKey;
    const tool = pans ? "pan" : this.store.ui.tool.peek();
    this.drag = this.pressed.size > 1 ? null : { tool, how: combineFor(event), path: [point], length: 0 };
    brush.value = this.drag && tool !== "pan" ? [point] : null;
  }

  private move(event: PointerEvent): void {
    const point = this.locate(event);
    const last = this.pressed.get(event.pointerId);
    if (!last) {
      this.hover(point);
      return;
    }
    this.pressed.set(event.pointerId, point);
    const other = [...this.pressed].find(([id]) => id !== event.pointerId)?.[1];
    if (other) this.pinch(last, point, other);
    else if (this.drag) this.extend(this.drag, last, point);
  }

  private extend(drag: Drag, last: Point, point: Point): void {
    drag.length += distance(last, point);
    drag.path.push(point);
    if (drag.tool === "pan") this.stage.pan(point[0] - last[0], point[1] - last[1]);
    else this.stage.brush.value = drag.tool === "box" ? rectangle(drag.path[0], point) : [...drag.path];
  }

  private pinch(last: Point, point: Point, other: Point): void {
    this.stage.pan((point[0] - last[0]) / 2, (point[1] - last[1]) / 2);
    const middle: Point = [(point[0] + other[0]) / 2, (point[1] + other[1]) / 2];
    this.stage.zoom(Math.max(1, distance(point, other)) / Math.max(1, distance(last, other)), middle);
  }

  private release(event: PointerEvent): void {
    const { drag, store, stage } = this;
    const outline = stage.brush.peek();
    this.cancel();
    if (!drag) return;
    if (drag.length > LONGEST_CLICK) {
      if (outline) selectInside(store, stage, outline, drag.how);
      return;
    }
    if (event.button !== 0) return;
    const last = this.click;
    const repeats =
      last && event.timeStamp - last.at < DOUBLE_CLICK_MS && distance(last.point, drag.path[0]) <= LONGEST_CLICK;
    this.click = { at: event.timeStamp, point: drag.path[0], gesture: repeats ? last.gesture : newGesture() };
    const name = this.clusterNameAt(drag.path[0]);
    // With the pan tool any movement pans. Only a click on a point without moving selects, and no click clears.
    if (drag.tool === "pan" && (drag.length > 0 || (!name && rowAt(stage, drag.path[0]) === null))) return;
    if (name) store.select(store.rowsWhere(name.holds), drag.how, this.click.gesture);
    else selectNearest(store, stage, drag.path[0], drag.how, { gesture: this.click.gesture });
  }

  /** Renames a cluster or a group, or else resets the view. It takes back what its own two clicks selected. */
  private doubleClick(event: MouseEvent): void {
    event.stopPropagation();
    if (this.click) this.store.command({ type: "cancel_gesture", gesture: this.click.gesture });
    this.click = null;
    const { store, stage } = this;
    const canRename = store.connected.peek() && store.traits._colors.peek().named_by;
    stage.renaming.value = canRename ? stage.names.at(this.locate(event)) : null;
    if (stage.renaming.value) this.hover(null);
    else stage.reset();
  }

  private clusterNameAt(point: Point): DrawnName | null {
    const name = this.stage.names.at(point);
    return name?.example === undefined ? null : name;
  }

  /** The wheel scrolls the notebook unless the map has the focus. A pinch on a trackpad arrives with Ctrl. */
  private wheel(event: WheelEvent): void {
    if (!(event.ctrlKey || event.metaKey || this.stage.canvas.matches(":focus"))) return;
    event.preventDefault();
    if (this.stage.brush.peek()) return;
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    const pinching = event.ctrlKey && Math.abs(pixels) < 40;
    this.stage.zoom(Math.exp(-clamp(pixels, -400, 400) / (pinching ? 100 : 400)), this.locate(event));
  }

  private hover(point: Point | null): void {
    this.hovering = point;
    // The marks of new rows lie on top.
    const placed = point && nearest(this.stage.placedOnScreen, point, PLACED_REACH);
    this.store.hoveredPlaced.value = placed;
    const name = point && placed === null ? this.clusterNameAt(point) : null;
    if (name?.label !== this.stage.hoveredName.peek()?.label) this.stage.hoveredName.value = name;
    this.store.hoveredRow.value = point && placed === null && !name ? rowAt(this.stage, point) : null;
  }

  /** Points that merely pass under a resting pointer get no tooltip: each would be a message to the kernel. */
  private dropHoverIfLeft(): void {
    this.store.hoveredPlaced.value = this.stage.hoveredName.value = null;
    const row = this.store.hoveredRow.peek();
    if (row === null || !this.hovering) return;
    const { screen } = this.stage.motion;
    if (!(distance(this.hovering, [screen[2 * row], screen[2 * row + 1]]) <= reachOf(this.stage))) this.hover(null);
  }
}
