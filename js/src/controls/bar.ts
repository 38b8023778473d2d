/** The bar on top: method, run controls, the method's sliders, tools. */
import { computed } from "@preact/signals-core";
import { savePicture } from "../map/render/picture";
import type { Stage } from "../map/render/stage";
import type { Store } from "../state/store";
import type { Tool } from "../state/ui";
import { button, dimmedWhen, iconButton, kernelControls, popover, pressedWhen } from "./controls";
import { div, fill, h, liveText, shownWhen, span } from "./dom";
import { icon } from "./icons";
import { parameters } from "./parameters";
import { COMBINING_HELP, COMMAND_KEY } from "./platform";
import { searchBox } from "./search";
import { settings } from "./settings";
import { waitsFor } from "./waiting";

const TOOLS: [Tool, string, string][] = [
  ["lasso", "Lasso", `Lasso (L). ${COMBINING_HELP}`],
  ["box", "Box", `Box (B). ${COMBINING_HELP}`],
  ["pan", "Pan", `Pan (P), or drag with ${COMMAND_KEY}`],
];

function methods(store: Store): HTMLElement {
  const { _scene, method } = store.traits;
  const segment = (key: string, label: string) => {
    const element = button(label, () => store.set("method", key), "");
    store.watch(() => {
      element.disabled = _scene.value.disabled[key] !== undefined;
      element.title = _scene.value.disabled[key] ?? "";
    });
    // The pressed one is the method of the map on screen. One that is only asked for is marked as waiting.
    store.watch(() => element.setAttribute("aria-busy", String(store.requests.wish("method")?.value === key)));
    return pressedWhen(store, () => method.value === key, element);
  };
  const group = h("div", { class: "ew-segments", role: "group", "aria-label": "Method" });
  store.on([computed(() => _scene.value.methods.map(({ key }) => key).join())], () =>
    fill(group, ..._scene.value.methods.map(({ key, label }) => segment(key, label))),
  );
  return group;
}

function runControls(store: Store): HTMLElement {
  const converged = () => store.status.value === "converged";
  const runs = () => store.method.value.runs;
  const play = iconButton("play", "Play", () => store.command({ type: store.underWay.value ? "pause" : "resume" }));
  const restart = iconButton("restart", "Restart", () => store.command({ type: "restart" }), "Restart from scratch");
  store.watch(() => {
    const label = store.underWay.value ? "Pause" : "Play";
    play.setAttribute("aria-label", label);
    play.title = `${label} (Space)`;
    play.replaceChildren(icon(store.underWay.value ? "pause" : "play"));
  });
  waitsFor(store, ({ type }) => type === "pause" || type === "resume", play);
  return div(
    "ew-cluster",
    dimmedWhen(store, converged, play),
    dimmedWhen(store, () => converged() && !runs(), restart),
  );
}

function variance(store: Store): HTMLElement {
  return liveText(store, span("ew-quiet"), () => {
    const [x, y] = store.traits._run.value.variance?.map((share) => `${(100 * share).toFixed(1)}%`) ?? [];
    return x && `Explained variance: ${x} across, ${y} up`;
  });
}

function caption(store: Store): HTMLElement {
  const { label } = store.method.value;
  const details = store.traits._parameters.value;
  const title = store.traits._title.value;
  if (!title) return div("ew-caption", h("strong", {}, label), span("ew-quiet", details.join(", ")));
  return div("ew-caption", h("h1", {}, title), span("ew-quiet", [label, ...details].join(", ")));
}

/** A picture says when large distances count, or it could pass for the published method's. */
export function pictureCaption(store: Store): string[] {
  const { _title, _parameters, _scene, method } = store.traits;
  const control = _scene.peek().controls.find(({ name }) => name === "global_weight");
  const isOn = control?.kind === "slider" && control.used > 0 && control.methods.includes(method.peek());
  const weight = isOn
    ? control.used
    : _parameters
        .peek()
        .find((text) => text.startsWith("global "))
        ?.split(" ")[1];
  return [_title.peek(), weight && `${store.method.peek().label} with global weight ${weight}`].filter(
    Boolean,
  ) as string[];
}

export function tools(store: Store, stage: Stage, save: () => void): HTMLElement {
  const pointerTools = TOOLS.map(([tool, label, hint]) => {
    const isChosen = () => store.ui.tool.value === tool;
    const element = iconButton(tool, label, () => (store.ui.tool.value = tool), hint);
    // The box is seldom needed, so it is chosen in the settings.
    return shownWhen(store, () => tool !== "box" || isChosen(), pressedWhen(store, isChosen, element));
  });
  const search = iconButton("search", "Search", () => {}, "Search (/)");
  const more = iconButton("settings", "Settings", () => {});
  return div(
    "ew-cluster ew-tools",
    ...pointerTools,
    search,
    popover(store, "search", search, searchBox(store)),
    more,
    popover(store, "settings", more, settings(store, stage, save)),
  );
}

export function bar(store: Store, stage: Stage): HTMLElement {
  return div(
    "ew-bar",
    store.backend.live
      ? kernelControls(
          store,
          "ew-run",
          methods(store),
          runControls(store),
          div("ew-parameters", parameters(store, "bar"), variance(store)),
        )
      : caption(store),
    tools(store, stage, () => savePicture([{ store, stage, caption: pictureCaption(store) }])),
  );
}
