/** The playground's second row of controls. */
import { linearTrack } from "../geometry/track";
import type { Store } from "../state/store";
import { choice, kernelControls } from "./controls";
import { div, h, liveText, span } from "./dom";
import { slider } from "./slider";

export function playgroundStrip(store: Store): HTMLElement {
  const { _playground, clusters, case: chosen } = store.traits;
  const cases = () => _playground.value?.cases ?? [];
  const silhouette = (key: "map_silhouette" | "data_silhouette", where: string) => {
    const meter = span("ew-meter");
    store.watch(() => meter.style.setProperty("--ew-filled", String(Math.max(0, _playground.value?.[key] ?? 0))));
    const value = liveText(store, h("strong"), () => _playground.value?.[key]?.toFixed(2) ?? "–");
    return div("ew-silhouette", span("ew-quiet", `Silhouette ${where}`), meter, value);
  };
  return div(
    "ew-playground",
    kernelControls(
      store,
      "ew-playground-controls",
      choice(store, {
        label: "Case",
        options: () => cases().map(({ key, label }) => [key, label]),
        value: () => chosen.value,
        set: (value) => store.set("case", value),
      }).element,
      slider(store, {
        label: "Clusters in data",
        track: () => linearTrack(1, 10, 1),
        limits: () => ({ least: 1, most: 10, whole: true }),
        value: () => clusters.value,
        set: (value) => store.set("clusters", value),
      }),
      liveText(store, div("ew-lesson"), () => cases().find(({ key }) => key === chosen.value)?.lesson),
    ),
    div("ew-silhouettes", silhouette("map_silhouette", "on the map"), silhouette("data_silhouette", "in the data")),
  );
}
