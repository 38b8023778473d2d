import { signal } from "@preact/signals-core";
import { clamp } from "../geometry/camera";
import type { Stage } from "../render/stage";
import type { Store } from "../state/store";
import { newestOnly } from "../state/timing";
import type { RowDetails } from "../state/wire";
import { fill, h } from "./dom";
import { rowCard } from "./row";

/** The pointer must rest this long before the kernel is asked, so that sweeping the map sends nothing. */
const DWELL_MS = 25;
const CACHED_ROWS = 500;
const GAP = 14;

/** Looks up the hovered row's details, and fetches them if they are new. */
function detailsOfHovered(store: Store): (row: number) => RowDetails | undefined {
  let cache = new Map<number, RowDetails>();
  const arrivals = signal(0);
  const enqueue = newestOnly();
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function fetchHovered(): Promise<void> {
    const row = store.hoveredRow.peek();
    const current = cache;
    if (row === null || current.has(row)) return;
    const details = await store.ask({ type: "row", row }).catch(() => null);
    if (!details) return;
    if (current.size >= CACHED_ROWS) current.clear();
    current.set(row, details);
    arrivals.value++;
  }

  store.on([store.dataVersion], () => (cache = new Map()));
  store.on([store.hoveredRow], () => {
    clearTimeout(timer);
    timer = setTimeout(() => enqueue(fetchHovered), DWELL_MS);
  });
  return (row) => {
    arrivals.value;
    return cache.get(row);
  };
}

export function tooltip(store: Store, stage: Stage): HTMLElement {
  const element = h("div", { class: "ew-tooltip", role: "tooltip" });
  const detailsOf = detailsOfHovered(store);
  store.watch(() => {
    const row = store.hoveredRow.value;
    element.hidden = row === null;
    if (row === null) return;
    fill(element, rowCard(store, row, detailsOf(row)));
    const [x, y] = stage.motion.screen.subarray(2 * row, 2 * row + 2);
    const { offsetWidth: width, offsetHeight: height } = element;
    const left = x + GAP + width < stage.size.width ? x + GAP : Math.max(4, x - GAP - width);
    const top = clamp(y - 16, 4, Math.max(4, stage.size.height - height - 4));
    element.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  });
  return element;
}
