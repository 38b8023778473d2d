import { count, firstRows, type Mask, sameRows } from "../state/mask";
import { Store } from "../state/store";
import { searchTerms, type Term } from "../state/terms";
import { type Field, sortedRows, tableColumns } from "./page-table";
import type { Backend, Colors, Request, RowDetails, RowPage } from "./wire";

export interface Snapshot {
  title: string | null;
  colorings: { name?: string }[];
  traits: Record<string, unknown>;
  labels: string[] | null;
  fields: Field[];
  images: (string | null)[] | null;
}

const PREVIEW_ROWS = 12;
const MOST_UNDOS = 100;

function withBytes(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if ("base64" in value) {
    const text = atob(value.base64 as string);
    return new DataView(new Uint8Array(text.length).map((_, i) => text.charCodeAt(i)).buffer);
  }
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withBytes(inner)]));
}

/** Answers the view from the data inside a stand-alone page. */
export class Page implements Backend {
  readonly live = false;
  readonly store: Store;
  private readonly history = { undo: [] as Mask[], redo: [] as Mask[] };
  private selection: Mask;

  constructor(
    private readonly snapshot: Snapshot,
    lifetime: AbortSignal,
  ) {
    this.store = new Store(this, lifetime);
    this.selection = this.store.wholeSelection.peek();
    this.tellHistory();
  }

  follow(name: string): unknown {
    const { title, colorings, traits } = this.snapshot;
    const own: Record<string, unknown> = { _title: title, _colorings: colorings.map(({ name }) => name ?? "None") };
    return own[name] ?? withBytes(traits[name]);
  }

  /** The store has the only copy of each trait. Earlier selections are kept here, as a kernel would keep them. */
  set(name: string, value: unknown): void {
    if (name === "_coloring")
      this.store.traits._colors.value = withBytes(this.snapshot.colorings[value as number]) as Colors;
    const selection = this.store.wholeSelection.peek();
    if (sameRows(selection, this.selection)) return;
    this.history.undo = [...this.history.undo, this.selection].slice(-MOST_UNDOS);
    this.history.redo = [];
    this.selection = selection;
    this.tellHistory();
  }

  async ask(request: Request): Promise<unknown> {
    switch (request.type) {
      case "row":
        return this.details(request.row);
      case "preview":
        return { rows: firstRows(this.store.selection.peek(), PREVIEW_ROWS).map((row) => this.preview(row)) };
      case "rows":
        return this.table(request);
      case "search":
        return this.search(request.text);
      case "undo":
        return this.travel(this.history.undo, this.history.redo);
      case "redo":
        return this.travel(this.history.redo, this.history.undo);
      default:
        throw new Error("This needs a running notebook.");
    }
  }

  private travel(from: Mask[], to: Mask[]): null {
    const selection = from.pop();
    if (!selection) return null;
    to.push(this.selection);
    this.selection = selection;
    this.store.traits._selection.value = new DataView(selection.buffer);
    this.tellHistory();
    return null;
  }

  private tellHistory(): void {
    const { _scene } = this.store.traits;
    const [undo, redo] = [this.history.undo, this.history.redo].map(({ length }) => (length ? "the selection" : null));
    _scene.value = { ..._scene.peek(), history: { undo, redo } };
  }

  private details(row: number): RowDetails {
    const { labels, fields, images } = this.snapshot;
    return {
      label: labels?.[row] ?? String(row),
      fields: fields.map(([name, texts]) => [name, texts[row]]),
      image: images?.[row] ?? null,
    };
  }

  private preview(row: number) {
    const { label, fields, image } = this.details(row);
    return { row, label, image, text: fields.map(([, text]) => text).join(" · ") };
  }

  /** Of the selection, or else of all rows. */
  private table({ sort, descending, start, count }: Extract<Request, { type: "rows" }>): RowPage {
    const { fields } = this.snapshot;
    const { selected, selection, onMap } = this.store;
    const columns = tableColumns(fields);
    let listed = firstRows(selected.peek() > 0 ? selection.peek() : onMap.peek(), Infinity);
    if (sort !== null) listed = sortedRows(listed, fields[Number(sort)][1], columns[Number(sort)].numeric, descending);
    else if (descending) listed.reverse();
    const rows = listed.slice(start, start + count).map((row) => {
      const { label, image } = this.details(row);
      return { row, label, image, cells: fields.map(([, texts]) => texts[row]) };
    });
    return { columns, rows, total: listed.length };
  }

  private search(query: string) {
    const terms = searchTerms(query);
    const found = this.store.rowsWhere((row) => {
      const { label, fields } = this.details(row);
      const labelled = (term: Term) => (/^-?\d+$/.test(label) ? label === term.text : term.isIn(label));
      return terms.length > 0 && terms.every((term) => labelled(term) || fields.some(([, text]) => term.isIn(text)));
    });
    if (count(found) > 0) this.store.select(found);
    return { count: count(found) };
  }
}
