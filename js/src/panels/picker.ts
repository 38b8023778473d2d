/** A combo box of columns. The kernel does the searching, since there may be tens of thousands of genes. */
import { computed, type ReadonlySignal, signal } from "@preact/signals-core";
import { kernelControls } from "../controls/controls";
import { clipped, div, fill, h, liveText, shownWhen, span, uniqueId } from "../controls/dom";
import { icon } from "../controls/icons";
import { belongsToHost } from "../map/interact/keys";
import type { Column } from "../protocol/wire";
import { formatCount } from "../state/format";
import type { Store } from "../state/store";

/** Without a key, it is the present colour, and choosing it changes nothing. */
type Option = Pick<Column, "name"> & { key?: string | null; group?: Column["group"] };

const NONE: Option = { key: null, name: "None" };
/** A colouring is named for one row's value, and the list names these two in the plural. */
const LISTED_AS: Record<string, string | undefined> = { map_cluster: "Clusters", map_group: "Groups" };

/** Where the list opens: on that very name, else on it in another case, else at the top. */
function placeOf(name: string, options: readonly Option[]): number {
  const exact = options.findIndex((option) => option.name === name);
  const loose = options.findIndex((option) => option.name.toLowerCase() === name.toLowerCase());
  return exact >= 0 ? exact : Math.max(0, loose);
}

export function colorPicker(store: Store): HTMLElement {
  const current = computed(() => LISTED_AS[store.colorSource.value ?? ""] ?? store.coloring.value.name ?? NONE.name);
  return columnPicker(store, "Colour by", (key) => store.command({ type: "color", key }), current);
}

/** With a `current` choice it offers None and the map's own colourings too. Without one it offers columns alone. */
export function columnPicker(
  store: Store,
  label: string,
  pick: (key: string | null) => unknown,
  current?: ReadonlySignal<string>,
): HTMLElement {
  const open = signal(false);
  const query = signal("");
  const active = signal(0);
  const found = store.query(() => (open.value ? { type: "columns", query: query.value } : null));
  const options = (): Option[] => {
    const columns = found.value?.value?.columns ?? [];
    if (!current) return columns.filter(({ group }) => group !== "map");
    if (query.value) return found.value && query.value.toLowerCase() === "none" ? [...columns, NONE] : columns;
    // Among thousands of genes, the present one may be past the end of the list.
    const listed = [NONE, ...columns].some(({ name }) => name === current.value);
    return [NONE, ...(listed ? [] : [{ name: current.value }]), ...columns];
  };
  const list = h("div", { id: uniqueId(), role: "listbox", "aria-label": "Columns" });
  const close = () => (open.value = false);
  let chooseOnAnswer = false;

  function choose(option: Option | undefined): void {
    if (!option) return;
    close();
    if (option.key !== undefined) pick(option.key);
  }

  function show(text: string): void {
    chooseOnAnswer = false;
    query.value = text;
    open.value = true;
  }

  function onkeydown(event: KeyboardEvent): void {
    if (belongsToHost(event)) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!open.value) {
      if (step || event.key === "Enter") show("");
      // Typing starts a new search instead of editing the current name.
      else if (event.key.length === 1) input.select();
    } else if (step) {
      event.preventDefault();
      active.value = (active.value + step + options().length) % (options().length || 1);
    } else if (event.key === "Enter") {
      // A quick typist is ahead of the kernel's answer.
      chooseOnAnswer = found.value === null && query.value !== "";
      choose(options()[active.value]);
    } else if (event.key === "Escape") {
      event.stopPropagation();
      close();
    }
  }

  const input: HTMLInputElement = h("input", {
    type: "text",
    role: "combobox",
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-controls": list.id,
    "aria-autocomplete": "list",
    onclick: () => (open.value ? close() : show("")),
    oninput: () => show(input.value),
    onblur: close,
    onkeydown,
  });

  store.on([found, query, open], () => {
    active.value = placeOf(query.value.trim() || (current?.value ?? ""), options());
    if (chooseOnAnswer && open.value) choose(options()[active.value]);
  });
  store.on([open, store.coloring], () => {
    input.setAttribute("aria-expanded", String(open.value));
    input.placeholder = open.value ? "Type to search" : label;
    input.value = open.value ? query.value : (current?.value ?? "");
  });
  store.watch(() => {
    const rows = options().map((option, i, all) =>
      h(
        "div",
        {
          id: `${list.id}-${i}`,
          role: "option",
          class: i > 0 && option.group !== all[i - 1].group && "ew-new-group",
          onclick: () => choose(option),
        },
        clipped(option.name),
        option.group === "feature" && h("span", { class: "ew-quiet", "aria-hidden": "true" }, "feature"),
      ),
    );
    fill(list, ...rows);
    list.hidden = rows.length === 0;
  });
  store.on([active, found, open], () => {
    for (const [i, row] of [...list.children].entries()) row.setAttribute("aria-selected", String(i === active.value));
    const row = open.value ? (list.children[active.value] as HTMLElement | undefined) : undefined;
    input.setAttribute("aria-activedescendant", row?.id ?? "");
    if (row) list.scrollTop = row.offsetTop - list.clientHeight / 2;
  });

  const note = liveText(store, div("ew-note"), () => {
    if (!found.value?.value) return found.value?.error ?? "Looking…";
    const { columns, total } = found.value.value;
    if (total > columns.length) return `${formatCount(total - columns.length)} more: type to search`;
    const lacking = current && store.noFeatures.value && "Clusters and Fidelity need features.";
    return [total === 0 && "No column matches", lacking].filter(Boolean).join(". ");
  });
  const menu = shownWhen(store, () => open.value, div("ew-menu", list, note));
  // The input keeps the focus, and so the menu stays open until the click lands.
  menu.addEventListener("mousedown", (event) => event.preventDefault());
  return kernelControls(store, "ew-picker", span("ew-select", input, icon("down")), menu);
}
