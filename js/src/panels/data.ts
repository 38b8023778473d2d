/** What the map is made from: the features, their preparation and the metric. */
import { signal } from "@preact/signals-core";
import { button, choice, kernelControls } from "../controls/controls";
import { clipped, div, h, liveText, shownWhen, span } from "../controls/dom";
import { arrowList } from "../controls/lists";
import { parameters } from "../controls/parameters";
import type { FeatureChoice } from "../protocol/wire";
import { formatCount, formatShare } from "../state/format";
import type { Store } from "../state/store";

const MOST_LINES = 8.5;
const PREPARATIONS = [
  ["", "None"],
  ["auto", "Auto"],
  ["table", "Table"],
  ["counts", "Counts"],
] as const;

function share(value: number): HTMLElement[] {
  const meter = span("ew-meter");
  meter.style.setProperty("--ew-filled", String(value));
  return [meter, span("ew-count", formatShare(value))];
}

function checklist(store: Store): HTMLElement {
  const query = signal("");
  // A refused tick changes nothing in the kernel, and must be taken back all the same.
  const ticks = signal(0);
  const answer = store.query(
    () => (store.ui.popover.value === "data" ? { type: "features", query: query.value } : null),
    {
      again: [store.traits._scene, store.space, ticks],
    },
  );

  function line({ key, name, used, share: part, reason, note }: FeatureChoice): HTMLElement {
    const box: HTMLInputElement = h("input", {
      type: "checkbox",
      checked: used,
      "aria-label": name,
      "aria-description": reason ?? note ?? (part !== null && `${formatShare(part)} of the distances`),
      "aria-disabled": reason !== null && "true",
      onclick: (event: Event) => reason !== null && event.preventDefault(),
      onchange: async () => {
        await store.command({ type: "use_feature", key, used: box.checked });
        ticks.value++;
      },
    });
    const brief = used ? null : (note ?? reason);
    const why = brief !== null && h("span", { class: "ew-clipped ew-quiet ew-reason", title: reason ?? brief }, brief);
    return h("label", { class: "ew-entry" }, box, clipped(name), why, ...(part === null ? [] : share(part)));
  }

  const list = h("div", { class: "ew-entries ew-checklist", role: "group", "aria-label": "Features" });
  const refill = arrowList(list);
  const chosen = signal(false);
  store.on([answer], () => {
    if (!answer.value) return list.querySelector("label") || refill(div("ew-note", "Waiting for the kernel…"));
    if (!answer.value.value) return refill(div("ew-note", answer.value.error));
    const { features, total } = answer.value.value;
    chosen.value = answer.value.value.chosen;
    // The height is that of the whole list, so that the search box stays put while it narrows.
    if (!query.value) list.style.setProperty("--ew-lines", String(Math.min(MOST_LINES, Math.max(1, total))));
    refill(
      ...features.map(line),
      total === 0 && div("ew-note", "No column matches"),
      total > features.length && div("ew-note", `${formatCount(total - features.length)} more: type to search`),
    );
  });
  const search: HTMLInputElement = h("input", {
    type: "search",
    "aria-label": "Search features",
    placeholder: "Search features",
    oninput: () => (query.value = search.value),
  });
  store.on([store.ui.popover], () => (query.value = search.value = ""));
  const reset = button("Reset", () => store.command({ type: "default_features" }), "ew-link");
  reset.title = "Back to the default features";
  return kernelControls(
    store,
    "ew-settings-group",
    div(
      "ew-heading",
      span(
        "",
        "Features ",
        shownWhen(store, () => chosen.value, reset),
      ),
      span("ew-unit", "share of the distances"),
    ),
    search,
    list,
  );
}

/** It shows only where some column could be a batch. */
function batch(store: Store): HTMLElement {
  // A refused choice changes nothing in the kernel, and must be taken back all the same.
  const tries = signal(0);
  const answer = store.query(() => (store.ui.popover.value === "data" ? { type: "batches" } : null), {
    again: [store.traits._scene, tries],
  });
  const columns = () => answer.value?.value ?? [];
  const { element } = choice(store, {
    label: "Batch",
    options: () => [["", "None"], ...columns().map(({ key, name }) => [key, name] as const)],
    value: () => columns().find(({ used }) => used)?.key ?? "",
    set: async (key) => {
      await store.command({ type: "batch", key: key || null });
      tries.value++;
    },
  });
  element.title = "A column whose effect is taken out of the distances";
  return shownWhen(store, () => columns().length > 0, element);
}

export function dataSettings(store: Store): HTMLElement {
  const { _scene } = store.traits;
  const [prepare, layer] = [store.wanted("prepare"), store.wanted("layer")];
  const preparation = choice(store, {
    label: "Prepare",
    options: () => [...PREPARATIONS],
    value: () => prepare.value ?? "",
    set: (value) => store.set("prepare", value || null),
  });
  const unprepared = () => _scene.value.disabled.prepare !== undefined;
  store.watch(() => (preparation.input.disabled = unprepared()));
  const layers = choice(store, {
    label: "Gene values",
    options: () => [["", "Default"], ..._scene.value.layers.map((name) => [name, name] as const)],
    value: () => layer.value ?? "",
    set: (value) => store.set("layer", value || null),
  });
  layers.element.title = "Where genes are read for colours and markers";
  const element = h(
    "div",
    { class: "ew-data", role: "group", "aria-label": "Data" },
    checklist(store),
    kernelControls(
      store,
      "ew-settings-group",
      liveText(store, div("ew-note"), () => store.noFeatures.value),
      preparation.element,
      liveText(store, div("ew-note"), () => !unprepared() && _scene.value.summary),
      batch(store),
      parameters(store, "data"),
      shownWhen(store, () => _scene.value.layers.length > 0, layers.element),
    ),
  );
  store.watch(() => element.classList.toggle("ew-plain", Boolean(store.noFeatures.value)));
  return element;
}
