import { signal } from "@preact/signals-core";
import type { Result } from "../protocol/wire";
import { formatCount, onAndOff, plural } from "../state/format";
import { newGesture } from "../state/requests";
import type { Store } from "../state/store";
import { onEnter } from "./controls";
import { h, liveText } from "./dom";

const TYPING_PAUSE_MS = 300;

function outcomeText({ count, off_map: offMap }: Result<"search">): string {
  if (!offMap) return count === 0 ? "No row matches" : `${plural(count, "row")} found`;
  if (count > 0) return `Found ${onAndOff(count, offMap)}`;
  return `${formatCount(offMap)} ${offMap === 1 ? "row matches, but it is" : "rows match, but they are"} off the map`;
}

export function searchBox(store: Store): HTMLElement {
  const found = signal<Result<"search"> | undefined>(undefined);
  let searches = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;
  // All that is typed up to Enter is one gesture, since the start of a word may match where the whole does not.
  let gesture = newGesture();

  async function search(final: boolean): Promise<void> {
    clearTimeout(timer);
    const [text, number, current] = [input.value, ++searches, gesture];
    if (final) gesture = newGesture();
    if (!text.trim()) return void store.command({ type: "cancel_gesture", gesture: current });
    const result = await store.command({ type: "search", text, gesture: current });
    if (number === searches && text === input.value) found.value = result;
  }

  const input = h("input", {
    type: "search",
    "aria-label": "Search rows",
    placeholder: "Select rows by label or text",
    oninput: () => {
      found.value = undefined;
      clearTimeout(timer);
      timer = setTimeout(() => search(false), TYPING_PAUSE_MS);
    },
    onblur: () => (gesture = newGesture()),
  });
  onEnter(input, () => search(true));
  store.on([store.selection, store.onMap], () => (found.value = undefined));
  const outcome = liveText(store, h("output", { class: "ew-quiet" }), () => found.value && outcomeText(found.value));
  return h("div", { class: "ew-search" }, input, outcome);
}
