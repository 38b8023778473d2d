import { dropSecondClicks, holdFocus } from "../interact/guards";
import { listenToKeys } from "../interact/keys";
import { Pointer } from "../interact/pointer";
import { Stage } from "../render/stage";
import type { Store } from "../state/store";
import { bar } from "./bar";
import { div, h } from "./dom";
import { followTheme, followVisibility, stillHider } from "./host";
import { mapArea } from "./map";
import { panel } from "./panel";
import { playgroundStrip } from "./playground";
import { statusLine } from "./status";

/** Builds the whole view inside `host`. It goes when the store's lifetime ends. */
export function mountView(store: Store, host: HTMLElement): void {
  const canvas = h("canvas", { role: "application", tabindex: 0 });
  const stage = new Stage(store, canvas);
  const body = div("ew-body", mapArea(store, stage), panel(store));
  const root = h(
    "div",
    { class: "embedding-widget" },
    div("ew-frame", bar(store, stage), body, statusLine(store)),
    stillHider(store),
  );
  store.watch(() => root.style.setProperty("--ew-height", `${store.traits.height.value}px`));
  store.on(
    [store.inPlayground],
    () => store.inPlayground.value && store.backend.live && body.before(playgroundStrip(store)),
  );
  const pointer = new Pointer(store, stage);
  listenToKeys(store, stage, pointer, root);
  dropSecondClicks(root, pointer);
  holdFocus(root, store.lifetime);
  body.addEventListener("pointerdown", () => (store.popover.value = null));
  followVisibility(store, root);
  followTheme(store, host, root);
  host.classList.add("ew-host");
  host.append(root);
  store.lifetime.addEventListener("abort", () => root.remove());
}
