/** The form that a double click opens over a name on the map. */
import { nameForm } from "../controls/controls";
import { div, fill } from "../controls/dom";
import { makeGroups } from "../panels/groups";
import type { Store } from "../state/store";
import { clamp } from "./geometry/camera";
import type { Stage } from "./render/stage";

const WIDTH = 240;

export function renameForm(store: Store, stage: Stage): HTMLElement {
  const element = div("ew-rename");
  const close = () => (stage.renaming.value = null);
  store.on([stage.renaming], () => {
    const name = stage.renaming.value;
    element.hidden = !name;
    if (!name) return fill(element);
    const isCluster = store.traits._colors.value.named_by === "map_cluster";
    const form = nameForm("New name", name.label, (chosen) => {
      close();
      stage.canvas.focus({ preventScroll: true });
      if (chosen === null || chosen === name.label) return;
      if (isCluster) makeGroups(store, { type: "name_cluster", old: name.label, new: chosen, broad: name.isBroad });
      else store.command({ type: "rename_group", old: name.label, new: chosen });
    });
    fill(element, form);
    const left = clamp(name.x - WIDTH / 2, 4, Math.max(4, stage.size.width - WIDTH - 4));
    element.style.cssText = `width: ${WIDTH}px; left: ${left}px; top: ${clamp(name.y - 18, 4, stage.size.height - 40)}px`;
  });
  stage.canvas.addEventListener("pointerdown", close);
  return element;
}
