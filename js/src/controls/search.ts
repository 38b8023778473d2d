/** Selecting rows by conditions, by words or by meaning. */
import { computed, signal } from "@preact/signals-core";
import type { Completion, Result } from "../protocol/wire";
import { formatCount, onAndOff, plural } from "../state/format";
import type { Combine } from "../state/mask";
import { newGesture } from "../state/requests";
import type { Store } from "../state/store";
import { button, kernelControls, onEnter, segments } from "./controls";
import { clipped, div, fill, h, liveText, shownWhen, uniqueId } from "./dom";

const TYPING_PAUSE_MS = 300;
const WAYS: [Combine, string][] = [
  ["replace", "New"],
  ["add", "Add"],
  ["subtract", "Subtract"],
  ["intersect", "Within"],
];

function outcomeText({ count, off_map: offMap, problem }: Result<"search">): string {
  if (problem !== undefined) return problem;
  if (!offMap) return count === 0 ? "No row matches" : `${plural(count, "row")} found`;
  if (count > 0) return `Found ${onAndOff(count, offMap)}`;
  return `${formatCount(offMap)} ${offMap === 1 ? "row matches, but it is" : "rows match, but they are"} off the map`;
}

/** The columns and values that could come next. Tab, or the arrows and Enter, take one. */
function completions(store: Store, input: HTMLInputElement, text: () => string | null, take: (text: string) => void) {
  const answer = store.query(() => {
    const typed = text();
    return typed === null ? null : { type: "complete", text: typed };
  });
  const options = computed<Completion[]>(() => (text() === null ? [] : (answer.value?.value ?? [])));
  const active = signal(-1);
  const list = h("div", { id: uniqueId(), role: "listbox", "aria-label": "Completions", class: "ew-completions" });
  input.setAttribute("aria-controls", list.id);
  store.on([options], () => {
    active.value = -1;
    const option = ({ text, label }: Completion, i: number) =>
      h("div", { id: `${list.id}-${i}`, role: "option", onclick: () => take(text) }, clipped(label));
    fill(list, ...options.value.map(option));
    list.hidden = options.value.length === 0;
  });
  store.on([active], () => {
    for (const [i, row] of [...list.children].entries()) row.setAttribute("aria-selected", String(i === active.value));
    input.setAttribute("aria-activedescendant", list.children[active.value]?.id ?? "");
  });
  input.addEventListener("keydown", (event) => {
    const { length } = options.value;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isTab = event.key === "Tab" && !event.shiftKey && input.value !== "";
    if (length === 0 || !(step || isTab || (event.key === "Enter" && active.value >= 0))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (step) active.value = (Math.max(active.value, step < 0 ? 0 : -1) + step + length) % length;
    else take(options.value[Math.max(0, active.value)].text);
  });
  // The input keeps the focus.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return list;
}

function nearDuplicates(store: Store): HTMLElement {
  async function select(): Promise<void> {
    const found = await store.command({ type: "select_near_duplicates" });
    if (found?.count === 0) store.alert.value = { text: "No two rows are nearly the same." };
    else if (found) store.ui.openRows();
  }
  const element = kernelControls(store, "", button("Select near-duplicates", select, "ew-link"));
  return shownWhen(store, () => !store.noFeatures.value, element);
}

export function searchBox(store: Store): HTMLElement {
  const found = signal<Result<"search"> | undefined>(undefined);
  const how = signal<Combine>("replace");
  const byMeaning = signal(false);
  /** What is being typed. It is null once Enter has ended that. */
  const draft = signal<string | null>(null);
  let searches = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;
  // All that is typed up to Enter is one gesture, since the start of a word may match where the whole does not.
  let gesture = newGesture();

  async function search(final: boolean): Promise<void> {
    clearTimeout(timer);
    const [text, number, current] = [input.value, ++searches, gesture];
    if (final) [gesture, draft.value] = [newGesture(), null];
    if (!text.trim()) return void store.command({ type: "cancel_gesture", gesture: current });
    const options = { how: how.value, by_meaning: byMeaning.value, final, gesture: current };
    const result = await store.command({ type: "search", text, ...options });
    if (number !== searches || text !== input.value) return;
    found.value = result;
    // The table has the ranks.
    if (final && byMeaning.value && result?.count) store.ui.openRows();
  }

  function typed(text: string): void {
    if (input.value !== text) input.value = text;
    [found.value, draft.value] = [undefined, text];
    clearTimeout(timer);
    timer = setTimeout(() => search(false), TYPING_PAUSE_MS);
  }

  function choosing<Value>(choice: { value: Value }, value: Value): void {
    choice.value = value;
    input.focus({ preventScroll: true });
    if (draft.value) search(false);
  }

  const { live } = store.backend;
  const input: HTMLInputElement = h("input", {
    type: "search",
    autocomplete: "off",
    "aria-label": "Search rows",
    "aria-autocomplete": live && "list",
    oninput: () => typed(input.value),
  });
  store.watch(() => {
    const plain = live ? "Words, or a condition: age > 40" : "Select rows by label or text";
    input.placeholder = byMeaning.value ? "Describe what you are looking for" : plain;
  });
  store.on([store.ui.popover], () => {
    [gesture, how.value] = [newGesture(), "replace"];
    draft.value = store.ui.popover.value === "search" && input.value === "" ? "" : null;
  });
  store.on([store.selection, store.onMap], () => (found.value = undefined));
  const offered = completions(store, input, () => (live && !byMeaning.value ? draft.value : null), typed);
  onEnter(input, () => search(true));
  const kinds: [boolean, string][] = [
    [false, "Words"],
    [true, "Meaning"],
  ];
  return div(
    "ew-search",
    input,
    liveText(store, h("output", { class: "ew-quiet" }), () => found.value && outcomeText(found.value)),
    shownWhen(
      store,
      () => store.traits._scene.value.by_meaning,
      segments(
        store,
        "Search by",
        kinds,
        () => byMeaning.value,
        (value) => choosing(byMeaning, value),
      ),
    ),
    shownWhen(
      store,
      () => store.anySelected.value || how.value !== "replace",
      segments(
        store,
        "With the selection",
        WAYS,
        () => how.value,
        (value) => choosing(how, value),
      ),
    ),
    offered,
    live && nearDuplicates(store),
  );
}
