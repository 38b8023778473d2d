import { signal } from "@preact/signals-core";
import { formatCount } from "../state/format";
import type { Store } from "../state/store";
import { button, iconButton, kernelControls, nameForm } from "./controls";
import { clipped, div, fill, h, shownWhen, span } from "./dom";

export function groups(store: Store): HTMLElement {
  const renaming = signal<string | null>(null);
  const all = () => store.traits._scene.value.groups;

  function row({ name, count }: { name: string; count: number }): HTMLElement {
    if (name === renaming.value) {
      return nameForm("New name", name, (chosen) => {
        renaming.value = null;
        if (chosen !== null && chosen !== name) store.command({ type: "rename_group", old: name, new: chosen });
      });
    }
    return div(
      "ew-group",
      h(
        "button",
        { type: "button", class: "ew-entry", onclick: () => store.command({ type: "select_group", name }) },
        clipped(name),
        span("ew-count", formatCount(count)),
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
  store.watch(() => fill(list, ...all().map(row)));
  const colour = button("Colour by group", colorByGroup, "ew-link");
  const section = kernelControls(store, "ew-section ew-groups", div("ew-heading", "Groups", colour), list);
  return shownWhen(store, () => store.backend.live && all().length > 0, section);
}
