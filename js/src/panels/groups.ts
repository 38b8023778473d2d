import { computed, signal } from "@preact/signals-core";
import { button, iconButton, kernelControls, nameForm } from "../controls/controls";
import { clipped, div, h, shownWhen, span, uniqueId } from "../controls/dom";
import { arrowList } from "../controls/lists";
import type { Group, Request } from "../protocol/wire";
import { formatCount, onAndOff, plural } from "../state/format";
import { combineFor } from "../state/mask";
import type { Store } from "../state/store";

const NAMED_IN_ALERT = 3;

/** Makes a group, says so if that takes rows from others, and gives whether it went through. */
export async function makeGroups(
  store: Store,
  request: Extract<Request, { type: "keep_clusters" | "name_selection" | "name_cluster" }>,
) {
  const losses = await store.command(request);
  if (losses?.length) {
    const named = losses
      .slice(0, NAMED_IN_ALERT)
      .map(({ name, before, after }) =>
        after ? `shrank “${name}” from ${formatCount(before)} to ${plural(after, "row")}` : `replaced “${name}”`,
      );
    const more = losses.length > named.length ? ` and changed ${losses.length - named.length} more` : "";
    store.alert.value = { text: `This ${named.join(", ")}${more}. Undo takes it back.` };
  }
  return losses !== undefined;
}

/** Renaming, merging and removing, for a list of groups. `form` stands in for the one that is being renamed. */
export function groupEditor(store: Store) {
  const renaming = signal<string | null>(null);
  store.on([store.colorSource], () => (renaming.value = null));

  function form(old: string, isCluster = false): HTMLElement | false {
    if (old !== renaming.value) return false;
    const others = store.traits._scene.peek().groups.flatMap(({ name }) => (name === old ? [] : name));
    const element = nameForm("New name", old, (name) => {
      renaming.value = null;
      if (name === null || name === old) return;
      if (isCluster) makeGroups(store, { type: "name_cluster", old, new: name, broad: false });
      else store.command({ type: "rename_group", old, new: name, merge: others.includes(name) });
    });
    if (others.length === 0) return element;
    const [input, submit] = element.children as unknown as [HTMLInputElement, HTMLElement];
    const offered = h("datalist", { id: uniqueId() }, ...others.map((name) => new Option(name)));
    input.setAttribute("list", offered.id);
    input.addEventListener(
      "input",
      () => (submit.textContent = others.includes(input.value.trim()) ? "Merge" : "Save"),
    );
    element.append(offered, div("ew-note", "Another group's name merges the two."));
    return element;
  }

  const renameButton = (name: string) =>
    iconButton("edit", `Rename ${name}`, () => (renaming.value = name), "Rename or merge");
  const buttons = (name: string) => [
    renameButton(name),
    iconButton("close", `Remove ${name}`, () => store.command({ type: "remove_group", name }), "Remove"),
  ];
  return { renaming, form, renameButton, buttons };
}

export function groups(store: Store): HTMLElement {
  const editor = groupEditor(store);
  // While they colour the map, the legend lists them. It cannot say what is off the map.
  const inLegend = () => store.colorSource.value === "map_group" && !store.linked.value && store.connected.value;
  const isOffMap = ({ count, off_map: offMap }: Group) => Number(offMap === count);
  const listed = () =>
    store.traits._scene.value.groups
      .filter(({ off_map: offMap }) => offMap || !inLegend())
      .sort((a, b) => isOffMap(a) - isOffMap(b));

  function row({ name, count, off_map: offMap }: Group): HTMLElement {
    return (
      editor.form(name) ||
      div(
        offMap ? "ew-group ew-partly-off" : "ew-group",
        h(
          "button",
          {
            type: "button",
            class: "ew-entry",
            onclick: (event: MouseEvent) => store.command({ type: "select_group", name, how: combineFor(event) }),
          },
          clipped(name),
          span("ew-count", offMap ? onAndOff(count - offMap, offMap) : formatCount(count)),
        ),
        ...editor.buttons(name),
      )
    );
  }

  const list = div("ew-entries");
  const refill = arrowList(list);
  // An unrelated change of the scene must not wipe a name that is being typed.
  store.on([computed(() => JSON.stringify(listed())), editor.renaming], () => refill(...listed().map(row)));
  const colour = shownWhen(
    store,
    () => store.colorSource.value !== "map_group",
    button("Colour by group", () => store.command({ type: "color_by_group" }), "ew-link"),
  );
  const section = kernelControls(store, "ew-section ew-groups", div("ew-heading", "Groups", colour), list);
  return shownWhen(store, () => store.backend.live && listed().length > 0, section);
}
