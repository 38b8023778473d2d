/** The view of `compare`: several maps with one selection, one hover and one panel. */

import { pictureCaption, tools } from "./controls/bar";
import { button, dimmedWhen, kernelControls } from "./controls/controls";
import { clipped, div, fill, h, liveText, span } from "./controls/dom";
import { dropSecondClicks } from "./controls/guards";
import { statusLine } from "./controls/status";
import { listenToKeys } from "./map/interact/keys";
import { Pointer } from "./map/interact/pointer";
import { mapCanvas, mapMessages } from "./map/map";
import { savePicture } from "./map/render/picture";
import { Stage } from "./map/render/stage";
import { drawer } from "./panels/drawer";
import { legend } from "./panels/legend";
import { panel } from "./panels/panel";
import { Pane } from "./protocol/pane";
import type { Store } from "./state/store";
import { mountFrame } from "./view";

const SCORES_HELP =
  "Local: the share of each row's nearest neighbours that the map keeps. " +
  "Global: how well distances on the map follow those in the data. 1 is best.";

/** How far the map is, and then how good. */
function standing({ run }: Pane): string {
  if (!run.value) return "";
  const { status, progress, error, scores } = run.value;
  if (error) return error;
  if (status === "preparing" || status === "running") return `${progress?.label ?? "Running"}…`;
  return Object.entries(scores ?? {})
    .flatMap(([name, score]) => (typeof score === "number" ? `${name} ${score.toFixed(2)}` : []))
    .join(" · ");
}

function adoptButton(whole: Store, pane: Pane): HTMLElement {
  const adopted = () => pane.run.value?.adopted ?? false;
  const element = button("", () => whole.command({ type: "adopt", index: pane.index }), "ew-link");
  element.title = "Show this in the main widget";
  liveText(whole, element, () => (adopted() ? "In use" : "Use"));
  whole.watch(() =>
    element.setAttribute("aria-label", `${adopted() ? "In use:" : "Use"} ${pane.described.value.title}`),
  );
  return kernelControls(whole, "ew-contents", dimmedWhen(whole, adopted, element));
}

function linkedMap(whole: Store, pane: Pane) {
  const { store } = pane;
  const { adoptable } = pane.described.peek();
  const title = h("strong", { class: "ew-clipped" });
  const stage = new Stage(store, h("canvas", { role: "application", tabindex: 0 }));
  const pointer = new Pointer(store, stage);
  const map = div("ew-map", ...mapCanvas(store, stage));
  listenToKeys(store, stage, pointer, map);
  const note = h("span", { class: "ew-quiet ew-clipped", title: SCORES_HELP });
  const element = h(
    "div",
    { class: "ew-pane", role: "group" },
    div(
      "ew-pane-caption",
      title,
      adoptable && adoptButton(whole, pane),
      liveText(whole, note, () => standing(pane)),
    ),
    map,
  );
  whole.watch(() => (element.ariaLabel = title.title = title.textContent = pane.described.value.title));
  return { pane, store, stage, pointer, element };
}

/** Where each map has a colour of its own, their legends stand in for the one that they would share. */
function ownLegends(panes: readonly Pane[]): HTMLElement {
  const section = ({ store, described }: Pane) => {
    const heading = div("ew-heading");
    store.watch(() => fill(heading, clipped(described.value.title)));
    return div("ew-own-legend", heading, legend(store));
  };
  return div("ew-own-legends", ...panes.map(section));
}

export function mountLinkedView(store: Store, host: HTMLElement): void {
  const described = store.traits._panes.peek();
  const maps = described.map((_, index) => linkedMap(store, new Pane(store, index)));
  if (described.every(({ frame }) => frame === described[0].frame)) {
    for (const { stage } of maps) stage.sharingCamera = maps.map((map) => map.stage);
  }
  const columns = maps.length === 4 ? 2 : Math.min(3, maps.length);
  const grid = div("ew-panes", ...maps.map(({ element }) => element), ...mapMessages(store));
  grid.style.setProperty("--ew-columns", String(columns));

  const captionOf = (pane: (typeof maps)[number]["pane"]) => {
    const { title, adoptable } = pane.described.peek();
    // A fit of its own has its global weight in its title. The others show the main map.
    return [...(adoptable ? [] : pictureCaption(store)), title, standing(pane)].filter(Boolean);
  };
  const save = () =>
    savePicture(
      maps.map((map) => ({ ...map, caption: captionOf(map.pane) })),
      columns,
    );
  const [first] = maps;
  const legends = described[0].colors ? ownLegends(maps.map(({ pane }) => pane)) : undefined;
  const top = div(
    "ew-bar",
    div("ew-caption", h("strong", {}, `${maps.length} linked maps`), span("ew-quiet", "Select in one, see it in all")),
    tools(store, first.stage, save),
  );
  const root = mountFrame(
    store,
    host,
    top,
    div("ew-body", grid, panel(store, legends)),
    statusLine(store),
    drawer(store),
  );
  top.after(liveText(store, h("output", { class: "ew-outdated" }), () => store.traits._scene.value.outdated));
  listenToKeys(first.store, first.stage, first.pointer, root);
  dropSecondClicks(root, ...maps.map(({ pointer }) => pointer));
}
