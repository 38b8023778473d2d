/** The selection as a table or as a gallery, a page at a time. */
import { computed, signal } from "@preact/signals-core";
import { button, dimmedWhen, iconButton, repeatable } from "../controls/controls";
import { div, h, liveText, shownWhen, span, swatch, thumbnail } from "../controls/dom";
import { arrowList, pointingAt } from "../controls/lists";
import { clamp } from "../map/geometry/camera";
import type { RowPage, TableRow } from "../protocol/wire";
import { cssColor } from "../state/coloring";
import { formatCount, plural } from "../state/format";
import type { Store } from "../state/store";
import { reviewCells, reviewKeys } from "./review";

const PAGE_ROWS = 50;
/** A cell of more characters than this may wrap. */
const LONG_TEXT = 32;

function galleryItem(store: Store, { row, label, image }: TableRow): HTMLElement {
  const attributes = { type: "button", "data-row": row, title: label, onclick: () => store.inspect(row) };
  return h(
    "button",
    { ...attributes, ...pointingAt(store, row) },
    thumbnail(image, `Picture of ${label}`) || label,
    swatch(""),
  );
}

/** What is judged comes first, then the verdict, and then the other columns. */
function withReview(cells: HTMLElement[], review: HTMLElement[], leading = 0): HTMLElement[] {
  return [...cells.slice(0, leading), ...review, ...cells.slice(leading)];
}

function tableRow(
  store: Store,
  { row, label, cells, image, review }: TableRow,
  { columns, reviewing }: RowPage,
  afterLast: () => void,
) {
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
    ...withReview(
      cells.map((text, i) =>
        h("td", { class: columns[i].numeric ? "ew-numeric" : text.length > LONG_TEXT && "ew-long" }, text),
      ),
      review && reviewing ? reviewCells(store, row, review, reviewing, afterLast) : [],
      reviewing?.leading,
    ),
  );
  return element;
}

export function rows(store: Store): { tools: HTMLElement; content: HTMLElement } {
  const order = signal<{ sort: string | null; descending: boolean }>({ sort: null, descending: false });
  const start = signal(0);
  // A stand-alone page lists all its rows until some are selected.
  const total = () => store.selected.value || (store.backend.live ? 0 : store.mapped.value);
  const { drawer, searches } = store.ui;
  const wanted = computed(() => (drawer.value === "rows" || drawer.value === "pictures") && total() > 0);
  store.on([searches], () => (order.value = { sort: null, descending: false }));
  store.on([store.selection, order], () => (start.value = 0));
  const verdicts = computed(() => store.traits._scene.value.verdicts);
  const answer = store.query(
    () => (wanted.value ? { type: "rows", ...order.value, start: start.value, count: PAGE_ROWS } : null),
    { afresh: [store.selection, store.dataVersion], again: [store.traits._colors, verdicts] },
  );
  // The last page stays until the next comes, so that the table does not flash.
  const page = signal<RowPage | undefined>(undefined);
  store.on([answer, wanted], () => {
    const isNew = JSON.stringify(answer.value?.value) !== JSON.stringify(page.value);
    if ((answer.value || !wanted.value) && isNew) page.value = answer.value?.value;
    // The column may have left the table, as one does with other features.
    if (answer.value?.error && order.value.sort !== null) order.value = { sort: null, descending: false };
  });

  function heading(key: string | null, name: string, numeric: boolean): HTMLElement {
    const { sort, descending } = order.value;
    const onclick = () => (order.value = { sort: key, descending: sort === key && !descending });
    const isSorted = sort === key && !page.value?.order;
    return h(
      "th",
      {
        scope: "col",
        class: numeric && "ew-numeric",
        "aria-sort": isSorted && (descending ? "descending" : "ascending"),
      },
      repeatable(h("button", { type: "button", onclick, title: key === null && "In the order of the data" }, name)),
    );
  }

  const [head, body] = [h("tr"), h("tbody")];
  const gallery = div("ew-gallery");
  const [fillHead, fillBody, fillGallery] = [head, body, gallery].map(arrowList);
  const table = h("table", {}, h("thead", {}, head), body);
  const scroller = div("ew-table", table, gallery);
  scroller.tabIndex = -1;
  // During a review its keys hold in the whole view, where A would otherwise select all.
  document.addEventListener(
    "keydown",
    (event) => scroller.closest(".embedding-widget")?.contains(event.target as Node) && reviewKeys(event, table),
    { capture: true, signal: store.lifetime },
  );
  function turnOn(): void {
    if (start.value + PAGE_ROWS < total()) start.value += PAGE_ROWS;
  }
  store.on([store.selection, order, start, drawer], () => (scroller.scrollTop = 0));
  store.on([page, drawer], () => {
    const [shown, asPictures] = [page.value, drawer.value === "pictures"];
    store.pointedRow.value = null;
    [table.hidden, gallery.hidden] = [!shown || asPictures, !asPictures];
    fillBody(...(shown && !asPictures ? shown.rows.map((row) => tableRow(store, row, shown, turnOn)) : []));
    fillGallery(...(shown && asPictures ? shown.rows.map((row) => galleryItem(store, row)) : []));
  });
  store.watch(() => {
    const { columns = [], rows = [], reviewing } = page.value ?? {};
    const isLabelled = rows.some(({ row, label }) => label !== String(store.position(row)));
    const ofReview = reviewing ? [reviewing.column, "suggested", "verdict"] : [];
    fillHead(
      heading(null, isLabelled ? "Row and index" : "Row", false),
      ...withReview(
        columns.map(({ key, name, numeric }) => heading(key, name, numeric)),
        ofReview.map((name) => h("th", { scope: "col" }, name)),
        reviewing?.leading,
      ),
    );
  });
  store.on([page, drawer, store.colors, store.lensRow], () => {
    for (const line of scroller.querySelectorAll<HTMLElement>("[data-row]")) {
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
  const acceptAll = button("", () => store.command({ type: "accept_all" }), "ew-link");
  const tools = div(
    "ew-drawer-tools",
    liveText(store, h("output", { class: "ew-count" }), () => {
      const last = Math.min(start.value + PAGE_ROWS, total());
      const range = `Rows ${formatCount(start.value + 1)}–${formatCount(last)} of ${formatCount(total())}`;
      return [total() <= PAGE_ROWS ? plural(total(), "row") : range, page.value?.order].filter(Boolean).join(", ");
    }),
    liveText(store, acceptAll, () => {
      const left = page.value?.reviewing?.undecided;
      return Boolean(left) && `Accept ${left === total() ? "all" : "the other"} ${formatCount(left ?? 0)}`;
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
  );
  scroller.append(
    liveText(store, div("ew-empty"), () => {
      if (total() === 0) return "Select rows on the map to list them here.";
      return !page.value && (answer.value?.error ?? "Reading the rows…");
    }),
  );
  store.watch(() => scroller.setAttribute("aria-busy", String(wanted.value && answer.value === null)));
  return { tools, content: scroller };
}
