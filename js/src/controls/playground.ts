/** The playground's second row of controls. */
import { linearTrack } from "../map/geometry/track";
import type { Store } from "../state/store";
import { choice, kernelControls } from "./controls";
import { div, h, liveText, span } from "./dom";
import { slider } from "./slider";

const SILHOUETTE = "How much nearer a point is to its own cluster than to the next: 0 is no nearer, and 1 is the most.";
const SEPARATION = "How far the density falls between neighbouring clusters: 0 is no gap, and 1 is an empty one.";
const DROPS_GROUPS = "Changing the case or the clusters drops your groups.";

export function playgroundStrip(store: Store): HTMLElement {
  const { _playground, case: chosen } = store.traits;
  const cases = () => _playground.value?.cases ?? [];
  const measure = (key: "map_silhouette" | "data_silhouette" | "separation", label: string, hint: string) => {
    const meter = span("ew-meter");
    store.watch(() => meter.style.setProperty("--ew-filled", String(Math.max(0, _playground.value?.[key] ?? 0))));
    const value = liveText(store, h("strong"), () => _playground.value?.[key]?.toFixed(2) ?? "–");
    return h("div", { class: "ew-silhouette", title: hint }, span("ew-quiet", label), meter, value);
  };
  return div(
    "ew-playground",
    kernelControls(
      store,
      "ew-playground-controls",
      choice(store, {
        label: "Case",
        options: () => cases().map(({ key, label }) => [key, label]),
        value: () => store.wanted("case").value,
        set: (value) => store.set("case", value),
      }).element,
      slider(store, {
        label: "Clusters in data",
        track: () => linearTrack(1, 10, 1),
        limits: () => ({ least: 1, most: 10, whole: true }),
        value: () => store.wanted("clusters").value,
        set: (value) => store.set("clusters", value),
      }),
      div(
        "ew-lesson",
        liveText(store, h("span"), () => cases().find(({ key }) => key === chosen.value)?.lesson),
        " ",
        liveText(store, h("strong"), () => store.traits._scene.value.groups.length > 0 && DROPS_GROUPS),
      ),
    ),
    div(
      "ew-silhouettes",
      measure("map_silhouette", "Silhouette on the map", SILHOUETTE),
      measure("data_silhouette", "Silhouette in the data", SILHOUETTE),
      measure("separation", "Separation in the data", SEPARATION),
    ),
  );
}
