import { signal } from "@preact/signals-core";
import { plural } from "../state/format";
import type { Store } from "../state/store";
import { newestOnly } from "../state/timing";
import { h, liveText } from "./dom";

const TYPING_PAUSE_MS = 300;

export function searchBox(store: Store): HTMLElement {
  const found = signal<number | null>(null);
  const enqueue = newestOnly();
  let timer: ReturnType<typeof setTimeout> | undefined;

  function search(): void {
    clearTimeout(timer);
    const text = input.value;
    enqueue(async () => {
      found.value = text.trim() ? ((await store.command({ type: "search", text }))?.count ?? null) : null;
    });
  }

  const input = h("input", {
    type: "search",
    "aria-label": "Search rows",
    placeholder: "Select rows by label or text",
    oninput: () => {
      clearTimeout(timer);
      timer = setTimeout(search, TYPING_PAUSE_MS);
    },
    onkeydown: (event: KeyboardEvent) => event.key === "Enter" && search(),
  });
  const outcome = liveText(store, h("output", { class: "ew-quiet" }), () =>
    found.value === 0 ? "No row matches" : found.value !== null && `${plural(found.value, "row")} found`,
  );
  return h("div", { class: "ew-search" }, input, outcome);
}
