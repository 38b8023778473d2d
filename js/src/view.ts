import { bar } from "./controls/bar";
import { div, h } from "./controls/dom";
import { dropSecondClicks, holdFocus } from "./controls/guards";
import { followTheme, followVisibility, stillHider } from "./controls/host";
import { playgroundStrip } from "./controls/playground";
import { statusLine } from "./controls/status";
import { markWaitingControls } from "./controls/waiting";
import { listenToKeys } from "./map/interact/keys";
import { Pointer } from "./map/interact/pointer";
import { mapCanvas, mapMessages } from "./map/map";
import { Stage } from "./map/render/stage";
import { reportCamera } from "./map/report-camera";
import { drawer } from "./panels/drawer";
import { panel } from "./panels/panel";
import type { Store } from "./state/store";

/** Puts a view's parts inside `host`, and gives their root. It goes when the store's lifetime ends. */
export function mountFrame(
  store: Store,
  host: HTMLElement,
  top: HTMLElement,
  body: HTMLElement,
  ...below: HTMLElement[]
) {
  const root = h("div", { class: "embedding-widget" }, div("ew-frame", top, body, ...below), stillHider(store));
  store.watch(() => root.style.setProperty("--ew-height", `${store.wanted("height").value}px`));
  holdFocus(root, store.lifetime);
  markWaitingControls(store, root);
  const { popover } = store.ui;
  // The Data popover moves the map and the panel as it closes, so it waits until the gesture is over.
  body.addEventListener("pointerdown", () => {
    if (popover.value !== "data") popover.value = null;
  });
  body.addEventListener("click", () => (popover.value = null), { capture: true });
  followVisibility(store, root);
  followTheme(store, host, root);
  host.classList.add("ew-host");
  host.append(root);
  store.lifetime.addEventListener("abort", () => root.remove());
  return root;
}

export function mountView(store: Store, host: HTMLElement): void {
  const canvas = h("canvas", { role: "application", tabindex: 0 });
  const stage = new Stage(store, canvas);
  reportCamera(store, stage);
  const map = div("ew-map", ...mapCanvas(store, stage), ...mapMessages(store));
  const body = div("ew-body", div("ew-main", map), panel(store));
  const root = mountFrame(store, host, bar(store, stage), body, statusLine(store), drawer(store));
  store.on(
    [store.inPlayground],
    () => store.inPlayground.value && store.backend.live && body.before(playgroundStrip(store)),
  );
  const pointer = new Pointer(store, stage);
  listenToKeys(store, stage, pointer, root);
  dropSecondClicks(root, pointer);
}
