/** The selection as a table under the map, a page at a time. */
import { computed, signal } from "@preact/signals-core";
import { dimmedWhen, iconButton, repeatable } from "../controls/controls";
import { div, h, liveText, shownWhen, span, swatch, thumbnail } from "../controls/dom";
import { arrowList, pointingAt } from "../controls/lists";
import { clamp } from "../map/geometry/camera";
import type { RowPage } from "../protocol/wire";
import { cssColor } from "../state/coloring";
import { formatCount, plural } from "../state/format";
import type { Store } from "../state/store";

const PAGE_ROWS = 50;
/** A cell of more characters than this may wrap. */
const LONG_TEXT = 32;

/** Makes a button open and close the drawer. */
export function drawerOpener(store: Store, element: HTMLButtonElement): HTMLButtonElement {
  element.title = "List these rows under the map";
  element.addEventListener("click", () => (store.ui.drawerOpen.value = !store.ui.drawerOpen.value));
  store.watch(() => element.setAttribute("aria-expanded", String(store.ui.drawerOpen.value)));
  return element;
}

function tableRow(store: Store, { row, label, cells, image }: RowPage["rows"][number], { columns }: RowPage) {
  const inspect = () => {
    // A drag across a text is for copying it.
    if (!(getSelection()?.toString() && element.contains(getSelection()?.anchorNode ?? null))) store.inspect(row);
  };
  const name = h(
    "button",
    { type: "button", class: "ew-row-label" },
    swatch(""),
    span("ew-position", String(store.position(row))),
    label !== String(store.position(row)) && span("", label),
  );
  const element: HTMLElement = h(
    "tr",
    { "data-row": row, onclick: inspect, ...pointingAt(store, row) },
    h("th", { scope: "row" }, name, thumbnail(image, `Picture of ${label}`)),
    ...cells.map((text, i) =>
      h("td", { class: columns[i].numeric ? "ew-numeric" : text.length > LONG_TEXT && "ew-long" }, text),
    ),
  );
  return element;
}

export function drawer(store: Store): HTMLElement {
  const order = signal<{ sort: string | null; descending: boolean }>({ sort: null, descending: false });
  const start = signal(0);
  // A stand-alone page lists all its rows until some are selected.
  const total = () => store.selected.value || (store.backend.live ? 0 : store.mapped.value);
  const wanted = computed(() => store.ui.drawerOpen.value && total() > 0);
  store.on([store.selection, order], () => (start.value = 0));
  const answer = store.query(
    () => (wanted.value ? { type: "rows", ...order.value, start: start.value, count: PAGE_ROWS } : null),
    { afresh: [store.selection, store.dataVersion] },
  );
  // The last page stays until the next comes, so that the table does not flash.
  const page = signal<RowPage | undefined>(undefined);
  store.on([answer, wanted], () => {
    if (answer.value || !wanted.value) page.value = answer.value?.value;
    // The column may have left the table, as one does with other features.
    if (answer.value?.error && order.value.sort !== null) order.value = { sort: null, descending: false };
  });

  function heading(key: string | null, name: string, numeric: boolean): HTMLElement {
    const { sort, descending } = order.value;
    const onclick = () => (order.value = { sort: key, descending: sort === key && !descending });
    return h(
      "th",
      {
        scope: "col",
        class: numeric && "ew-numeric",
        "aria-sort": sort === key && (descending ? "descending" : "ascending"),
      },
      repeatable(h("button", { type: "button", onclick, title: key === null && "In the order of the data" }, name)),
    );
  }

  const [head, body] = [h("tr"), h("tbody")];
  const [fillHead, fillBody] = [arrowList(head), arrowList(body)];
  const table = h("table", {}, h("thead", {}, head), body);
  const scroller = div("ew-table", table);
  store.on([page], () => {
    const shown = page.value;
    store.pointedRow.value = null;
    table.hidden = !shown;
    scroller.scrollTop = 0;
    fillBody(...(shown?.rows.map((row) => tableRow(store, row, shown)) ?? []));
  });
  store.watch(() => {
    const columns = page.value?.columns ?? [];
    fillHead(heading(null, "Row", false), ...columns.map(({ key, name, numeric }) => heading(key, name, numeric)));
  });
  store.on([page, store.colors, store.lensRow], () => {
    for (const line of body.rows) {
      const row = Number(line.dataset.row);
      line.ariaCurrent = String(row === store.lensRow.value);
      line.querySelector<HTMLElement>(".ew-swatch")?.style.setProperty("background", cssColor(store.colors.value[row]));
    }
  });

  const turn = (name: "left" | "right", label: string, step: number) =>
    dimmedWhen(
      store,
      () => start.value + step < 0 || start.value + step >= total(),
      repeatable(iconButton(name, label, () => (start.value += step))),
    );
  const pages = () => Math.ceil(total() / PAGE_ROWS);
  const pageBox = h("input", { type: "text", inputmode: "numeric", class: "ew-number", "aria-label": "Page" });
  const showPage = () => (pageBox.value = String(start.value / PAGE_ROWS + 1));
  pageBox.addEventListener("change", () => {
    const typed = Number.parseInt(pageBox.value.replaceAll(",", ""), 10);
    if (!Number.isNaN(typed)) start.value = (clamp(typed, 1, pages()) - 1) * PAGE_ROWS;
    showPage();
  });
  store.watch(showPage);
  const element = h(
    "div",
    { class: "ew-drawer", role: "group", "aria-label": "Table of rows" },
    div(
      "ew-drawer-bar",
      liveText(store, h("output", { class: "ew-count" }), () => {
        if (total() <= PAGE_ROWS) return plural(total(), "row");
        const last = Math.min(start.value + PAGE_ROWS, total());
        return `Rows ${formatCount(start.value + 1)}–${formatCount(last)} of ${formatCount(total())}`;
      }),
      shownWhen(
        store,
        () => total() > PAGE_ROWS,
        div(
          "ew-cluster",
          turn("left", "Previous page", -PAGE_ROWS),
          pageBox,
          liveText(store, span("ew-count"), () => `of ${formatCount(pages())}`),
          turn("right", "Next page", PAGE_ROWS),
        ),
      ),
      iconButton("close", "Close the table", () => (store.ui.drawerOpen.value = false)),
    ),
    scroller,
    liveText(store, div("ew-empty"), () => {
      if (total() === 0) return "Select rows on the map to list them here.";
      return !page.value && (answer.value?.error ?? "Reading the rows…");
    }),
  );
  store.watch(() => element.setAttribute("aria-busy", String(wanted.value && answer.value === null)));
  shownWhen(store, () => store.ui.drawerOpen.value, element);
  store.on([store.ui.drawerOpen], () => {
    if (store.ui.drawerOpen.value) element.scrollIntoView({ block: "nearest" });
    else store.ui.inspectedRow.value = null;
  });
  return element;
}
