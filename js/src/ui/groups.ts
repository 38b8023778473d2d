import { computed, signal } from "@preact/signals-core";
import { formatCount, onAndOff } from "../state/format";
import type { Store } from "../state/store";
import type { Group } from "../state/wire";
import { button, iconButton, kernelControls, nameForm } from "./controls";
import { clipped, div, fill, h, shownWhen, span } from "./dom";

export function groups(store: Store): HTMLElement {
  const renaming = signal<string | null>(null);
  const all = () => store.traits._scene.value.groups;

  function row({ name, count, off_map: offMap }: Group): HTMLElement {
    if (name === renaming.value) {
      return nameForm("New name", name, (chosen) => {
        renaming.value = null;
        if (chosen !== null && chosen !== name)
          store.command({ type: "rename_group", old: name, new: chosen, merge: false });
      });
    }
    return div(
      offMap ? "ew-group ew-partly-off" : "ew-group",
      h(
        "button",
        { type: "button", class: "ew-entry", onclick: () => store.command({ type: "select_group", name }) },
        clipped(name),
        span("ew-count", offMap ? onAndOff(count - offMap, offMap) : formatCount(count)),
      ),
      iconButton("edit", `Rename ${name}`, () => (renaming.value = name)),
      iconButton("close", `Remove ${name}`, () => store.command({ type: "remove_group", name })),
    );
  }

  async function colorByGroup(): Promise<void> {
    const found = await store.command({ type: "columns", query: "group" });
    const column = found?.columns.find(({ group }) => group === "map");
    if (column) store.command({ type: "color", key: column.key });
  }

  const list = div("ew-entries");
  // Other news of the scene must not rebuild the list under the focus, or wipe a name that is being typed.
  store.on([computed(() => JSON.stringify(all())), renaming], () => fill(list, ...all().map(row)));
  const colour = button("Colour by group", colorByGroup, "ew-link");
  const section = kernelControls(store, "ew-section ew-groups", div("ew-heading", "Groups", colour), list);
  return shownWhen(store, () => store.backend.live && all().length > 0, section);
}
