import { count, firstRows, maskOf } from "../state/mask";
import { Store } from "../state/store";
import { type Backend, type Request, type RowDetails, TRAIT_NAMES, type Traits } from "../state/wire";

export interface Snapshot {
  traits: Record<string, unknown>;
  labels: string[] | null;
  fields: [name: string, texts: string[]][];
  images: (string | null)[] | null;
}

const PREVIEW_ROWS = 12;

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

  constructor(
    private readonly snapshot: Snapshot,
    lifetime: AbortSignal,
  ) {
    this.store = new Store(this, lifetime);
    for (const name of TRAIT_NAMES) {
      if (name in snapshot.traits) this.store.receive(name, withBytes(snapshot.traits[name]) as Traits[typeof name]);
    }
  }

  /** The store's own copy is the only one. */
  set(): void {}

  async ask(request: Request): Promise<unknown> {
    switch (request.type) {
      case "row":
        return this.details(request.row);
      case "preview":
        return { rows: firstRows(this.store.selection.peek(), PREVIEW_ROWS).map((row) => this.preview(row)) };
      case "search":
        return this.search(request.text.toLowerCase());
      default:
        throw new Error("This needs a running notebook.");
    }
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

  private search(wanted: string) {
    const found = maskOf(this.store.rows.peek(), (row) => {
      const { label, fields } = this.details(row);
      return [label, ...fields.map(([, text]) => text)].some((text) => text.toLowerCase().includes(wanted));
    });
    this.store.select(found);
    return { count: count(found) };
  }
}
