import { computed, type ReadonlySignal, signal } from "@preact/signals-core";
import { div, fill, h } from "../controls/dom";
import { placedCard, rowCard } from "../panels/row";
import type { RowDetails } from "../protocol/wire";
import { plural } from "../state/format";
import type { Store } from "../state/store";
import { LATE_MS, newestOnly } from "../state/timing";
import { clamp } from "./geometry/camera";
import { othersAt } from "./geometry/piles";
import type { Stage } from "./render/stage";

/** The pointer must rest this long before the kernel is asked, so that sweeping the map sends nothing. */
const DWELL_MS = 25;
const CACHED_ROWS = 500;
const GAP = 14;
const LINE = 18;
const MOST_LINES = 6;
/** For the title, the notes and the margins; and for a picture. */
const RESERVED = { text: 110, image: 100 };

/** Looks up the hovered row's details, and fetches them if they are new. `late` is true while an answer is overdue. */
function detailsOfHovered(store: Store, hovered: ReadonlySignal<number | null>) {
  const late = signal(false);
  let cache = new Map<number, RowDetails>();
  const arrivals = signal(0);
  const enqueue = newestOnly();
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function fetchHovered(): Promise<void> {
    const row = hovered.peek();
    const current = cache;
    if (row === null || current.has(row)) return;
    const overdue = setTimeout(() => (late.value = true), LATE_MS);
    const details = await store.ask({ type: "row", row }).catch(() => null);
    clearTimeout(overdue);
    late.value = false;
    if (!details) return;
    if (current.size >= CACHED_ROWS) current.clear();
    current.set(row, details);
    arrivals.value++;
  }

  // A correction changes the colours too.
  store.on([store.dataVersion, store.traits._colors], () => (cache = new Map()));
  store.on([hovered, store.traits._colors], () => {
    clearTimeout(timer);
    timer = setTimeout(() => enqueue(fetchHovered), DWELL_MS);
  });
  const detailsOf = (row: number) => {
    arrivals.value;
    return cache.get(row);
  };
  return { detailsOf, late };
}

/** From where to where down the canvas it can be seen, given the window and whatever scrolls around it. */
function partInSight(canvas: HTMLElement): [top: number, bottom: number] {
  const own = canvas.getBoundingClientRect();
  let [top, bottom] = [Math.max(0, own.top), Math.min(innerHeight, own.bottom)];
  for (let outer = canvas.parentElement; outer && outer !== document.body; outer = outer.parentElement) {
    if (getComputedStyle(outer).overflowY === "visible") continue;
    const box = outer.getBoundingClientRect();
    [top, bottom] = [Math.max(top, box.top), Math.min(bottom, box.bottom)];
  }
  const scale = canvas.offsetHeight / own.height;
  return [(top - own.top) * scale, (bottom - own.top) * scale];
}

export function tooltip(store: Store, stage: Stage): HTMLElement {
  const element = h("div", { class: "ew-tooltip", role: "tooltip" });
  const hovered = computed(() => store.hoveredRow.value ?? stage.hoveredName.value?.example ?? null);
  const { detailsOf, late } = detailsOfHovered(store, hovered);
  store.watch(() => {
    const [row, name] = [hovered.value, stage.hoveredName.value];
    const [placed, place] = [store.placed.value, store.hoveredPlaced.value];
    element.hidden = row === null && (place === null || !placed);
    if (place !== null && placed) {
      fill(element, placedCard(placed, place));
      moveBeside(stage.placedOnScreen.subarray(2 * place));
    }
    if (row === null) return;
    const details = detailsOf(row);
    const others = stage.motion.frame && !name ? othersAt(stage.motion.frame.xy, row) : 0;
    fill(
      element,
      name && div("ew-name-card", h("strong", {}, name.label), div("ew-note", "Its most central row")),
      rowCard(store, row, details),
      name && store.connected.value && div("ew-note", "Double-click to rename"),
      others > 0 && div("ew-note", `and ${plural(others, "more row")} here`),
      !details && late.value && div("ew-note", "Waiting for the kernel…"),
    );
    // The columns share the height, so that one long text cannot push the others out of sight.
    const room = stage.size.height - RESERVED.text - (details?.image ? RESERVED.image : 0);
    const lines = Math.floor(room / LINE / (details?.fields.length || 1));
    element.style.setProperty("--ew-lines", String(clamp(lines, 1, MOST_LINES)));
    if (name) moveBeside([name.x, name.y], name.width / 2 + 4);
    else moveBeside(stage.motion.screen.subarray(2 * row));
  });

  function moveBeside([x, y]: Iterable<number>, gap = GAP): void {
    const { offsetWidth: width, offsetHeight: height } = element;
    const left = x + gap + width < stage.size.width ? x + gap : Math.max(4, x - gap - width);
    const [upper, lower] = partInSight(stage.canvas);
    const top = clamp(y - 16, upper + 4, Math.max(upper + 4, lower - height - 4));
    element.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  }

  return element;
}
