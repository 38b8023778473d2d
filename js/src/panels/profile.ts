/** What each cluster, group or category is: a heat table, with dots for genes. */
import { computed, signal } from "@preact/signals-core";
import { choice, iconButton, kernelControls } from "../controls/controls";
import { clipped, div, h, liveText, shownWhen, span, swatch } from "../controls/dom";
import { arrowList } from "../controls/lists";
import type { Profile, ProfileCell, ProfileColumn, ProfileRow } from "../protocol/wire";
import { formatCount } from "../state/format";
import { combineFor } from "../state/mask";
import type { Store } from "../state/store";
import { columnPicker } from "./picker";

function cell({ text, heat, share }: ProfileCell, column: ProfileColumn): HTMLElement {
  const element =
    share === null
      ? h("td", { class: heat < 0 ? "ew-heat ew-low" : "ew-heat" }, text)
      : h("td", { class: "ew-dot", title: `${column.name}: ${text}`, "aria-label": text }, span(""));
  element.style.setProperty("--ew-heat", String(Math.abs(heat)));
  // The dot's area is the share.
  if (share !== null) element.style.setProperty("--ew-size", String(Math.sqrt(share)));
  return element;
}

export function profile(store: Store): { tools: HTMLElement; content: HTMLElement } {
  const { ui, traits, backend } = store;
  const added = signal<string[]>([]);
  const sortedBy = signal<string | null>(null);
  const isOpen = computed(() => ui.drawer.value === "profile");
  const groups = computed(() => JSON.stringify(traits._scene.value.groups));
  const answer = store.query(
    () => (isOpen.value ? { type: "profile", by: ui.profileBy.value, added: added.value } : null),
    {
      again: [traits._colors, store.settings, store.space, store.onMap, traits.n_clusters, groups, traits.layer],
    },
  );
  // The last table stays until the next comes, so that it does not flash.
  const shown = signal<Profile | undefined>(undefined);
  store.on([answer], () => {
    const found = answer.value?.value;
    if (found && JSON.stringify(found) !== JSON.stringify(shown.value)) shown.value = found;
    // A click on a column changes the colour, and the rows must not follow that.
    if (found) ui.profileBy.value = found.by;
    if (!answer.value?.error) return;
    if (added.value.length === 0) shown.value = undefined;
    else [store.alert.value, added.value] = [{ text: answer.value.error }, added.value.slice(0, -1)];
  });

  function heading(column: ProfileColumn, isGene: boolean): HTMLElement {
    const { key, name } = column;
    const isSorted = sortedBy.value === name;
    const onclick = () => {
      sortedBy.value = isSorted ? null : name;
      if (key !== null) store.command({ type: "color", key });
    };
    const remove = () => (added.value = added.value.filter((other) => other !== key));
    const title = `${name}. Click to ${key === null ? "" : "colour and "}sort by it.`;
    return h(
      "th",
      { scope: "col", class: isGene ? "ew-gene" : "ew-numeric", "aria-sort": isSorted && "descending" },
      h("button", { type: "button", onclick, title }, name),
      column.added && iconButton("close", `Remove ${name}`, remove),
    );
  }

  function line({ name, color, size, cells }: ProfileRow, { by, columns }: Profile): HTMLElement {
    const onclick = (event: MouseEvent) => store.command({ type: "select_class", by, name, how: combineFor(event) });
    return h(
      "tr",
      { onclick },
      h("th", { scope: "row" }, h("button", { type: "button", class: "ew-entry" }, swatch(color), clipped(name))),
      h("td", { class: "ew-numeric ew-count" }, formatCount(size)),
      ...cells.map((each, i) => cell(each, columns[i])),
    );
  }

  const [head, body] = [h("tr"), h("tbody")];
  const [fillHead, fillBody] = [arrowList(head), arrowList(body)];
  const table = h("table", {}, h("thead", {}, head), body);
  store.on([shown, sortedBy], () => {
    const found = shown.value;
    table.hidden = !found;
    if (!found) return;
    const at = found.columns.findIndex(({ name }) => name === sortedBy.value);
    const figure = ({ cells }: ProfileRow) => cells[at]?.value ?? -Number.MAX_VALUE;
    const rows = [...found.rows].sort((a, b) => figure(b) - figure(a));
    fillHead(
      h("th", { scope: "col" }, found.choices.find(({ value }) => value === found.by)?.label),
      h("th", { scope: "col", class: "ew-numeric" }, "rows"),
      ...found.columns.map((column, i) => heading(column, found.rows[0]?.cells[i].share !== null)),
    );
    fillBody(...rows.map((row) => line(row, found)));
  });

  const by = choice(store, {
    label: "Of",
    options: () => shown.value?.choices.map(({ value, label }) => [value, label] as const) ?? [],
    value: () => ui.profileBy.value ?? "",
    set: (key) => (ui.profileBy.value = key),
  }).element;
  const add = (key: string | null) => (added.value = [...new Set(added.value.concat(key ?? []))]);
  const tools = div(
    "ew-drawer-tools",
    liveText(store, h("output", { class: "ew-count" }), () => {
      const { rows = [], total = 0 } = shown.value ?? {};
      if (total > rows.length) return `The largest ${rows.length} of ${formatCount(total)}`;
      return rows[0]?.cells.some(({ share }) => share !== null) && "Size: share of cells. Shade: mean expression.";
    }),
    shownWhen(store, () => (shown.value?.choices.length ?? 0) > 1, kernelControls(store, "", by)),
    backend.live && columnPicker(store, "Add a column", add),
  );
  const note = liveText(store, div("ew-empty"), () => !shown.value && (answer.value?.error ?? "Working it out…"));
  return { tools, content: div("ew-table ew-profile", table, note) };
}
