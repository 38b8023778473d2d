import { signal } from "@preact/signals-core";
import { linearTrack, logTrack, type Track } from "../geometry/track";
import { savePicture } from "../render/picture";
import type { Stage } from "../render/stage";
import type { Store } from "../state/store";
import { button, choice, kernelControls, pressedWhen, slider, toggle } from "./controls";
import { div, h, liveText, shownWhen } from "./dom";

const METRICS = ["euclidean", "cosine", "correlation", "manhattan"];

function capitalized(word: string): string {
  return word[0].toUpperCase() + word.slice(1);
}

/** A control that the kernel may rule out, with its reason beneath. */
function ruledBy(store: Store, name: "metric" | "standardize", control: ReturnType<typeof toggle | typeof choice>) {
  const reason = () => store.traits._scene.value.disabled[name];
  store.watch(() => (control.input.disabled = reason() !== undefined));
  return div("", control.element, liveText(store, div("ew-note"), reason));
}

function computation(store: Store): HTMLElement {
  const { method, exaggeration, metric, standardize, _paced } = store.traits;
  const exaggerate = slider(store, {
    label: "Exaggeration",
    track: () => logTrack(0.5, 12),
    value: () => exaggeration.value,
    set: (value) => store.set("exaggeration", value),
  });
  const metrics = choice(store, {
    label: "Metric",
    options: () => [...new Set([...METRICS, metric.value])].map((name) => [name, capitalized(name)]),
    value: () => metric.value,
    set: (value) => store.set("metric", value),
  });
  const switchFor = (label: string, name: "standardize" | "_paced", trait: typeof standardize) =>
    toggle(
      store,
      label,
      () => trait.value,
      (on) => store.set(name, on),
    );
  return kernelControls(
    store,
    "ew-settings-group",
    shownWhen(store, () => method.value === "tsne", exaggerate),
    shownWhen(store, () => method.value !== "pca", ruledBy(store, "metric", metrics)),
    ruledBy(store, "standardize", switchFor("Standardize", "standardize", standardize)),
    switchFor("Slow down small maps", "_paced", _paced).element,
  );
}

function appearance(store: Store, stage: Stage): HTMLElement {
  const automaticOr = (name: "point_size" | "opacity", label: string, track: Track, current: () => number) => {
    const trait = store.traits[name];
    const value = () => {
      if (store.popover.value === "settings") stage.moves.value;
      return trait.value ?? track.value(track.position(current()));
    };
    const element = slider(store, { label, track: () => track, value, set: (chosen) => store.set(name, chosen) });
    const auto = button("Auto", () => store.set(name, trait.value === null ? value() : null), "ew-auto");
    auto.setAttribute("aria-label", `Automatic ${label.toLowerCase()}`);
    element.append(pressedWhen(store, () => trait.value === null, auto));
    return element;
  };
  const names = toggle(
    store,
    "Names on the map",
    () => store.showNames.value,
    (on) => (store.namesWanted.value = on),
  );
  store.watch(() => (names.input.disabled = store.coloring.value.kind !== "categories"));
  return div(
    "ew-settings-group",
    automaticOr("point_size", "Point size", logTrack(1, 16), () => 2 * stage.radius),
    automaticOr("opacity", "Opacity", linearTrack(0.05, 1, 0.05), () => stage.opacity),
    names.element,
  );
}

function exporting(store: Store, stage: Stage): HTMLElement {
  const copy = signal<{ code: string; copied: boolean } | null>(null);
  store.on([store.popover], () => (copy.value = null));

  async function copyCode(): Promise<void> {
    const code = (await store.command({ type: "code" }))?.code;
    if (code === undefined) return;
    try {
      await navigator.clipboard.writeText(code);
      copy.value = { code, copied: true };
    } catch {
      // There is no clipboard on a page served over plain HTTP, or in most frames.
      copy.value = { code, copied: false };
    }
  }

  return div(
    "ew-settings-group",
    div(
      "ew-buttons",
      store.backend.live && kernelControls(store, "ew-contents", button("Copy as code", copyCode)),
      button("Save PNG", () => savePicture(store, stage)),
    ),
    liveText(
      store,
      h("output", { class: "ew-note" }),
      () => copy.value && (copy.value.copied ? "Copied" : "The clipboard is not available here. Copy this:"),
    ),
    liveText(store, div("ew-code"), () => copy.value?.code),
  );
}

export function settings(store: Store, stage: Stage): HTMLElement {
  return h(
    "div",
    { class: "ew-settings", role: "group", "aria-label": "All settings" },
    store.backend.live && computation(store),
    appearance(store, stage),
    exporting(store, stage),
  );
}
