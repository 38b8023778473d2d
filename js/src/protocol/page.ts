import { combined, count, firstRows, fromBase64 } from "../state/mask";
import { Requests } from "../state/requests";
import { Store } from "../state/store";
import { searchTerms, type Term } from "../state/terms";
import { SelectionHistory } from "./page-history";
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

function withBytes(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if ("base64" in value) return new DataView(fromBase64(value.base64 as string).buffer);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withBytes(inner)]));
}

/** Answers the view from the data inside a stand-alone page. */
export class Page implements Backend {
  readonly live = false;
  readonly requests = new Requests(async (request) => this.answer(request));
  readonly store: Store;
  private readonly history: SelectionHistory;

  constructor(
    private readonly snapshot: Snapshot,
    lifetime: AbortSignal,
  ) {
    this.store = new Store(this, lifetime);
    this.history = new SelectionHistory(this.store.wholeSelection.peek());
    this.edit(() => {});
  }

  follow(name: string): unknown {
    const { title, colorings, traits } = this.snapshot;
    const own: Record<string, unknown> = { _title: title, _colorings: colorings.map(({ name }) => name ?? "None") };
    return own[name] ?? withBytes(traits[name]);
  }

  private answer(request: Request): unknown {
    switch (request.type) {
      case "row":
        return this.details(request.row);
      case "preview":
        return { rows: firstRows(this.store.selection.peek(), PREVIEW_ROWS).map((row) => this.preview(row)) };
      case "rows":
        return this.table(request);
      case "search":
        return this.search(request);
      case "set":
        return this.set(request.name, request.value);
      case "select": {
        const selection = combined(this.history.steps.selection, fromBase64(request.base64), request.how);
        return this.edit((history) => history.select(selection, request.gesture));
      }
      case "cancel_gesture":
        return this.edit((history) => history.cancel(request.gesture));
      case "undo":
      case "redo":
        return this.edit((history) => history.travel(request.type));
      default:
        throw new Error("This needs a running notebook.");
    }
  }

  private set(name: string, value: unknown): null {
    this.store.trait(name).value = value;
    if (name === "_coloring")
      this.store.traits._colors.value = withBytes(this.snapshot.colorings[value as number]) as Colors;
    return null;
  }

  private edit(change: (history: SelectionHistory) => void): null {
    change(this.history);
    const { _scene, _selection } = this.store.traits;
    const { steps } = this.history;
    const [undo, redo] = [steps.undo, steps.redo].map(({ length }) => (length ? "the selection" : null));
    _selection.value = new DataView(steps.selection.buffer);
    _scene.value = { ..._scene.peek(), history: { undo, redo } };
    return null;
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

  private search({ text, gesture }: Extract<Request, { type: "search" }>) {
    const terms = searchTerms(text);
    const found = this.store.rowsWhere((row) => {
      const { label, fields } = this.details(row);
      const labelled = (term: Term) => (/^-?\d+$/.test(label) ? label === term.text : term.isIn(label));
      return terms.length > 0 && terms.every((term) => labelled(term) || fields.some(([, text]) => term.isIn(text)));
    });
    this.edit((history) => (count(found) > 0 ? history.select(found, gesture) : history.cancel(gesture)));
    return { count: count(found) };
  }
}
