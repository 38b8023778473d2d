import { signal } from "@preact/signals-core";
import { linearTrack, logTrack, type Track } from "../map/geometry/track";
import type { Stage } from "../map/render/stage";
import type { Store } from "../state/store";
import { button, dimmedWhen, kernelControls, pressedWhen, repeatable, toggle } from "./controls";
import { div, h, liveText, shownWhen } from "./dom";
import { parameters } from "./parameters";
import { slider } from "./slider";

/** What may be typed. The kernel checks these too, but a stand-alone page has none. */
const LIMITS = {
  point_size: { least: 0.1, most: 100, whole: false },
  opacity: { least: 0, most: 1, whole: false },
};

function ownsRun(store: Store): boolean {
  return store.backend.live && !store.linked.peek();
}

function computation(store: Store): HTMLElement {
  const pace = toggle(
    store,
    "Slow down small maps",
    () => store.wanted("_paced").value,
    (on) => store.set("_paced", on),
  );
  const step = dimmedWhen(
    store,
    () => store.status.value === "converged" || !store.method.value.runs,
    repeatable(button("Step", () => store.command({ type: "step" }))),
  );
  step.title = "Run one iteration";
  return kernelControls(
    store,
    "ew-settings-group",
    parameters(store, "settings"),
    pace.element,
    div("ew-buttons", step),
  );
}

function appearance(store: Store, stage: Stage): HTMLElement {
  const automaticOr = (name: "point_size" | "opacity", label: string, track: Track, current: () => number) => {
    const trait = store.wanted(name);
    const value = () => {
      if (store.ui.popover.value === "settings") stage.moves.value;
      return trait.value ?? track.value(track.position(current()));
    };
    const element = slider(store, {
      label,
      track: () => track,
      limits: () => LIMITS[name],
      value,
      set: (chosen) => store.set(name, chosen),
    });
    const auto = button("Auto", () => store.set(name, trait.value === null ? value() : null), "ew-auto");
    auto.setAttribute("aria-label", `Automatic ${label.toLowerCase()}`);
    element.lastElementChild?.before(pressedWhen(store, () => trait.value === null, auto));
    return element;
  };
  const names = toggle(
    store,
    "Names on the map",
    () => store.showNames.value,
    (on) => store.set("_names", on),
  );
  store.watch(() => (names.input.disabled = store.names.value === null));
  const { _colors, _scene } = store.traits;
  const clusterNames = toggle(
    store,
    "Name clusters, not colours",
    () => _colors.value.named_by === "map_cluster",
    (always) => store.command({ type: "cluster_names", always }),
  );
  const hasOtherNames = () => _colors.value.computed !== "map_cluster" && _colors.value.kind === "categories";
  const pictures = toggle(
    store,
    "Pictures on the map",
    () => store.showPictures.value,
    (on) => store.set("_pictures", on),
  );
  const box = toggle(
    store,
    "Select with a box",
    () => store.ui.tool.value === "box",
    (on) => (store.ui.tool.value = on ? "box" : "lasso"),
  );
  return div(
    "ew-settings-group",
    automaticOr("point_size", "Point size", logTrack(1, 16), () => 2 * stage.radius),
    automaticOr("opacity", "Opacity", linearTrack(0.05, 1, 0.05), () => stage.opacity),
    names.element,
    shownWhen(store, () => ownsRun(store) && !store.noFeatures.value && hasOtherNames(), clusterNames.element),
    shownWhen(store, () => _scene.value.has_pictures, pictures.element),
    box.element,
  );
}

function exporting(store: Store, save: () => void): HTMLElement {
  const copy = signal<{ code: string; copied: boolean } | null>(null);
  store.on([store.ui.popover], () => (copy.value = null));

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
      ownsRun(store) && kernelControls(store, "ew-contents", button("Copy as code", copyCode)),
      button("Save PNG", save),
    ),
    liveText(
      store,
      h("output", { class: "ew-note" }),
      () => copy.value && (copy.value.copied ? "Copied" : "The clipboard is not available here. Copy this:"),
    ),
    liveText(store, div("ew-code"), () => copy.value?.code),
  );
}

export function settings(store: Store, stage: Stage, save: () => void): HTMLElement {
  return h(
    "div",
    { class: "ew-settings", role: "group", "aria-label": "All settings" },
    ownsRun(store) && computation(store),
    appearance(store, stage),
    exporting(store, save),
  );
}
