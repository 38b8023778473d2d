import { computed } from "@preact/signals-core";
import { readColoring } from "../state/coloring";
import { formatColorValue } from "../state/format";
import { type Combine, combined, count, firstRows, fromBase64, type Mask, maskOf } from "../state/mask";
import { Requests } from "../state/requests";
import { Store } from "../state/store";
import { searchTerms, type Term } from "../state/terms";
import { boxText } from "../state/typed";
import { SelectionHistory } from "./page-history";
import { type Field, MISSING, sortedRows, tableColumns } from "./page-table";
import {
  type Backend,
  BLANK_TRAITS,
  type Colors,
  type Profile,
  type Request,
  type RowDetails,
  type RowPage,
  type Traits,
} from "./wire";

/** All that a page holds; `_export/page.py` writes it. Bytes come as base64. */
export interface Snapshot {
  title: string | null;
  method: string;
  given: boolean;
  parameters: [label: string, value: number][];
  features: number;
  look: {
    point_size: number | null;
    opacity: number | null;
    height: number;
    names: boolean | null;
    pictures: boolean | null;
  };
  frame: unknown;
  selection: unknown;
  colorings: { name?: string; [field: string]: unknown }[];
  first: number;
  rows: number;
  /** Each row's position in the user's data, unless that is its own number. */
  numbers: number[] | null;
  labels: string[] | null;
  fields: Field[];
  images: (string | null)[] | null;
  /** `codes` has a uint16 for each row: its place among the rows of the table. */
  profile: { table: Profile; codes: { base64: string } } | null;
}

const PREVIEW_ROWS = 12;

function withBytes(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if ("base64" in value) return new DataView(fromBase64(value.base64 as string).buffer);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withBytes(inner)]));
}

function traitsOf(snapshot: Snapshot): Partial<Traits> {
  const { method, given, rows, features, colorings, first, images, profile } = snapshot;
  const { names, pictures, ...sizes } = snapshot.look;
  const methods = [{ key: method, label: method, given, loss: "", lens: false, runs: false }];
  return {
    ...sizes,
    method,
    _names: names,
    _pictures: pictures,
    _pictured: images && new DataView(maskOf(rows, (row) => images[row] !== null).buffer),
    _has_profile: profile !== null,
    _frame: withBytes(snapshot.frame) as DataView,
    _selection: withBytes(snapshot.selection) as DataView,
    _colors: withBytes(colorings[first]) as Colors,
    _scene: {
      ...BLANK_TRAITS._scene,
      id: "page",
      rows,
      mapped: rows,
      trail: [rows],
      features,
      methods,
      has_pictures: images !== null,
    },
    _run: { ...BLANK_TRAITS._run, status: "converged" },
    _title: snapshot.title,
    _parameters: snapshot.parameters.map(([label, value]) => `${label.toLowerCase()} ${boxText(value)}`),
    _positions: snapshot.numbers,
    _colorings: colorings.length > 1 ? colorings.map(({ name }) => name ?? "None") : [],
    _coloring: first,
  };
}

/** The table and the search have the colourings as columns too, before those that the author named. */
function withColorings({ colorings, fields, rows }: Snapshot): Field[] {
  const added = colorings.flatMap((colors): Field[] => {
    const coloring = readColoring(withBytes(colors) as Colors);
    if (coloring.name === null || fields.some(([name]) => name === coloring.name)) return [];
    const textOf = (_: unknown, row: number) => formatColorValue(coloring, row).replace(/^\(missing\)$/, MISSING);
    return [[coloring.name, Array.from({ length: rows }, textOf)]];
  });
  return [...added, ...fields];
}

/** Answers the view from the data inside a stand-alone page. */
export class Page implements Backend {
  readonly live = false;
  readonly requests = new Requests(async (request) => this.answer(request));
  readonly store: Store;
  private readonly history: SelectionHistory;
  private readonly traits: Record<string, unknown>;
  private readonly listed = computed(() => withColorings(this.snapshot));

  constructor(
    private readonly snapshot: Snapshot,
    lifetime: AbortSignal,
  ) {
    this.traits = traitsOf(snapshot);
    this.store = new Store(this, lifetime);
    this.history = new SelectionHistory(this.store.wholeSelection.peek());
    this.edit(() => {});
  }

  follow(name: string): unknown {
    return this.traits[name];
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
      case "select":
        return this.select(fromBase64(request.base64), request.how, request.gesture);
      case "pictures":
        return request.rows.map((row) => this.details(row).image);
      case "profile":
        return this.snapshot.profile?.table;
      case "select_class":
        return this.select(this.rowsOfClass(request.name), request.how);
      case "color":
        return this.set("_coloring", Number(request.key));
      case "cancel_gesture":
        return this.edit((history) => history.cancel(request.gesture));
      case "undo":
      case "redo":
        return this.edit((history) => history.travel(request.type));
      default:
        throw new Error("This needs a running notebook.");
    }
  }

  private select(picked: Mask, how: Combine, gesture?: string | null): null {
    return this.edit((history) => {
      history.cancel(gesture);
      history.select(combined(history.steps.selection, picked, how), gesture);
    });
  }

  private rowsOfClass(name: string): Mask {
    const { profile } = this.snapshot;
    const codes = new Uint16Array(fromBase64(profile?.codes.base64 ?? "").buffer);
    return this.store.rowsWhere((row) => profile?.table.rows[codes[row]]?.name === name);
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
      label: labels?.[row] ?? String(this.store.position(row)),
      fields: fields.map(([name, texts]) => [name, texts[row]]),
      image: images?.[row] ?? null,
    };
  }

  private preview(row: number) {
    const { label, image } = this.details(row);
    return { row, label, image, text: this.listed.value.map(([, texts]) => texts[row]).join(" · ") };
  }

  /** Of the selection, or else of all rows. */
  private table({ sort, descending, start, count }: Extract<Request, { type: "rows" }>): RowPage {
    const fields = this.listed.value;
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

  private search({ text, how, gesture }: Extract<Request, { type: "search" }>) {
    const [terms, fields] = [searchTerms(text), this.listed.value];
    const found = this.store.rowsWhere((row) => {
      const { label } = this.details(row);
      const labelled = (term: Term) => (/^-?\d+$/.test(label) ? label === term.text : term.isIn(label));
      return (
        terms.length > 0 && terms.every((term) => labelled(term) || fields.some(([, texts]) => term.isIn(texts[row])))
      );
    });
    if (count(found) > 0) this.select(found, how ?? "replace", gesture);
    else this.edit((history) => history.cancel(gesture));
    const isCondition = count(found) === 0 && /[<>=≠≤≥]/.test(text);
    return {
      count: count(found),
      problem: isCondition ? "A page finds words only. Conditions need the notebook." : undefined,
    };
  }
}
