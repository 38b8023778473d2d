import { signal } from "@preact/signals-core";
import type { Result } from "../protocol/wire";
import { formatCount, onAndOff, plural } from "../state/format";
import type { Store } from "../state/store";
import { LATE_MS } from "../state/timing";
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
  let answeredAt = 0;
  // The start of a word may match where the whole does not. Until Enter, the selection from before can come back.
  let bringBack: (() => void) | undefined;

  async function search(final: boolean): Promise<void> {
    clearTimeout(timer);
    const [text, before, number] = [input.value, bringBack ?? store.rememberSelection(), ++searches];
    const result = text.trim() ? await store.command({ type: "search", text }) : undefined;
    answeredAt = performance.now();
    if (result?.count) bringBack = !final && input.matches(":focus") ? before : undefined;
    if (number !== searches) return;
    if (!result?.count) {
      bringBack?.();
      bringBack = undefined;
    }
    if (text === input.value) found.value = result;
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
    onblur: () => (bringBack = undefined),
  });
  onEnter(input, () => search(true));
  store.on([store.selection, store.onMap], () => {
    // A host may hand over the search's own selection just after its answer.
    const expected = found.value?.count === 0 || store.selected.value === found.value?.count;
    const own = expected && performance.now() - answeredAt < LATE_MS;
    if (!own) found.value = bringBack = undefined;
  });
  const outcome = liveText(store, h("output", { class: "ew-quiet" }), () => found.value && outcomeText(found.value));
  return h("div", { class: "ew-search" }, input, outcome);
}
