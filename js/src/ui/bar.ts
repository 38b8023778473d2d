/** The bar on top: method, run controls, the method's sliders, tools. */
import { computed } from "@preact/signals-core";
import { linearTrack, logTrack } from "../geometry/track";
import type { Stage } from "../render/stage";
import type { Store, Tool } from "../state/store";
import type { Method } from "../state/wire";
import { button, iconButton, kernelControls, popover, pressedWhen, slider } from "./controls";
import { div, h, liveText, shownWhen, span } from "./dom";
import { icon } from "./icons";
import { searchBox } from "./search";
import { settings } from "./settings";

const METHODS: Record<Method, string> = { tsne: "t-SNE", umap: "UMAP", pca: "PCA" };
const TOOLS: [Tool, string, string][] = [
  ["lasso", "Lasso", "Lasso (L). Shift adds, Alt subtracts"],
  ["box", "Box", "Box (B). Shift adds, Alt subtracts"],
  ["pan", "Pan", "Pan (P), or drag with Ctrl or ⌘"],
];

function methods(store: Store): HTMLElement {
  const buttons = (Object.keys(METHODS) as Method[]).map((method) => {
    const element = button(METHODS[method], () => store.set("method", method), "");
    store.watch(() => {
      const reason = method === "pca" ? store.traits._scene.value.disabled.pca : undefined;
      element.disabled = reason !== undefined;
      element.title = reason ?? "";
    });
    return pressedWhen(store, () => store.traits.method.value === method, element);
  });
  return h("div", { class: "ew-segments", role: "group", "aria-label": "Method" }, ...buttons);
}

function runControls(store: Store): HTMLElement {
  const converged = computed(() => store.status.value === "converged");
  const order = (type: "pause" | "resume" | "step") => converged.value || store.command({ type });
  const play = iconButton("play", "Play", () => order(store.underWay.value ? "pause" : "resume"));
  const step = iconButton("step", "Step", () => order("step"), "One iteration");
  store.watch(() => {
    // Not `disabled`, which would take the focus from whoever has just pressed Play.
    for (const control of [play, step]) control.setAttribute("aria-disabled", String(converged.value));
  });
  store.watch(() => {
    const label = store.underWay.value ? "Pause" : "Play";
    play.setAttribute("aria-label", label);
    play.title = `${label} (Space)`;
    play.replaceChildren(icon(store.underWay.value ? "pause" : "play"));
  });
  return div(
    "ew-cluster",
    play,
    step,
    iconButton("restart", "Restart", () => store.command({ type: "restart" }), "Restart from scratch"),
  );
}

function parameters(store: Store): HTMLElement {
  const { traits } = store;
  const only = (method: Method, element: HTMLElement) =>
    shownWhen(store, () => traits.method.value === method, element);
  const scrubber = (name: "perplexity" | "n_neighbors", label: string) =>
    slider(store, {
      label,
      track: () => logTrack(...traits._scene.value.limits[name], name === "n_neighbors"),
      value: () => traits[name].value,
      set: (value) => store.set(name, value),
    });
  const minDist = slider(store, {
    label: "Min. distance",
    track: () => linearTrack(0, 1, 0.01),
    value: () => traits.min_dist.value,
    set: (value) => store.set("min_dist", value),
  });
  const variance = liveText(store, span("ew-quiet"), () => {
    const [x, y] = traits._run.value.variance?.map((share) => `${(100 * share).toFixed(1)}%`) ?? [];
    return x && `Explained variance: ${x} across, ${y} up`;
  });
  return div(
    "ew-parameters",
    only("tsne", scrubber("perplexity", "Perplexity")),
    only("umap", scrubber("n_neighbors", "Neighbours")),
    only("umap", minDist),
    only("pca", div("", variance)),
  );
}

function caption({ traits }: Store): HTMLElement {
  const details: Record<Method, string> = {
    tsne: `perplexity ${traits.perplexity.value}`,
    umap: `${traits.n_neighbors.value} neighbours, min. distance ${traits.min_dist.value}`,
    pca: "",
  };
  const method = traits.method.value;
  return div("ew-caption", h("strong", {}, METHODS[method]), span("ew-quiet", details[method]));
}

export function bar(store: Store, stage: Stage): HTMLElement {
  const tools = TOOLS.map(([tool, label, hint]) =>
    pressedWhen(
      store,
      () => store.tool.value === tool,
      iconButton(tool, label, () => (store.tool.value = tool), hint),
    ),
  );
  const search = iconButton("search", "Search", () => {}, "Search (/)");
  const more = iconButton("settings", "Settings", () => {});
  return div(
    "ew-bar",
    store.backend.live
      ? kernelControls(store, "ew-run", methods(store), runControls(store), parameters(store))
      : caption(store),
    div(
      "ew-cluster ew-tools",
      ...tools,
      search,
      popover(store, "search", search, searchBox(store)),
      more,
      popover(store, "settings", more, settings(store, stage)),
    ),
  );
}
