/** The types of docs/wire.md. */

export type Method = "tsne" | "umap" | "pca";
export type Status = "preparing" | "running" | "paused" | "converged" | "failed" | "closed";

export interface Run {
  status: Status;
  iteration: number;
  loss: number | null;
  progress: { label: string; fraction: number } | null;
  error: string | null;
  curve: [iteration: number, loss: number][];
  marks: [iteration: number, label: string][];
  variance: [number, number] | null;
  fidelity: number | null;
}

export interface Scene {
  id: string;
  rows: number;
  mapped: number;
  features: number;
  data: number;
  notices: string[];
  limits: { perplexity: [number, number]; n_neighbors: [number, number] };
  disabled: { pca?: string; metric?: string; standardize?: string };
  trail: number[];
  groups: { name: string; count: number }[];
}

export type Colors =
  | { kind: "none"; palette: string[] }
  | { kind: "categories"; name: string; palette: string[]; labels: string[]; missing: string; codes: DataView }
  | {
      kind: "numbers" | "dates";
      name: string;
      palette: string[];
      missing: string;
      domain: [number, number];
      values: DataView;
    };

export interface Playground {
  cases: { key: string; label: string; lesson: string }[];
  focus: number;
  map_silhouette: number | null;
  data_silhouette: number | null;
}

export interface Traits {
  method: Method;
  perplexity: number;
  exaggeration: number;
  n_neighbors: number;
  min_dist: number;
  metric: string;
  standardize: boolean;
  point_size: number | null;
  opacity: number | null;
  height: number;
  clusters: number;
  case: string;
  _selection: DataView;
  _paced: boolean;
  _frame: DataView;
  _run: Run;
  _scene: Scene;
  _colors: Colors;
  _playground: Playground | null;
}

const NO_BYTES = new DataView(new ArrayBuffer(0));

/** Every trait, with what stands in for one that is absent, as the playground's are elsewhere. */
export const BLANK_TRAITS: Traits = {
  method: "tsne",
  perplexity: 30,
  exaggeration: 1,
  n_neighbors: 15,
  min_dist: 0.1,
  metric: "euclidean",
  standardize: false,
  point_size: null,
  opacity: null,
  height: 520,
  clusters: 3,
  case: "",
  _selection: NO_BYTES,
  _paced: true,
  _frame: NO_BYTES,
  _run: {
    status: "preparing",
    iteration: 0,
    loss: null,
    progress: null,
    error: null,
    curve: [],
    marks: [],
    variance: null,
    fidelity: null,
  },
  _scene: {
    id: "",
    rows: 0,
    mapped: 0,
    features: 0,
    data: 0,
    notices: [],
    limits: { perplexity: [2, 100], n_neighbors: [2, 100] },
    disabled: {},
    trail: [],
    groups: [],
  },
  _colors: { kind: "none", palette: ["#4269d0"] },
  _playground: null,
};

export const TRAIT_NAMES = Object.keys(BLANK_TRAITS) as (keyof Traits)[];

export interface RowDetails {
  label: string;
  fields: [name: string, text: string][];
  image: string | null;
}

export interface PreviewRow {
  row: number;
  label: string;
  text: string;
  image: string | null;
}

export interface Column {
  key: string;
  name: string;
  group: "map" | "column" | "feature";
}

export interface Neighborhood {
  rows: number[];
  weights: number[];
  sigma: number;
  rho: number | null;
  symbol: string;
}

export interface Difference {
  key: string;
  name: string;
  auc: number;
  selected: number[];
  rest: number[];
}

export type Request =
  | { type: "ping" | "poll" | "pause" | "resume" | "step" | "restart" | "preview" | "explain" | "drill_down" | "code" }
  | { type: "row" | "lens"; row: number }
  | { type: "columns"; query: string }
  | { type: "color"; key: string | null }
  | { type: "search"; text: string }
  | { type: "back"; levels: number }
  | { type: "name_selection" | "remove_group" | "select_group"; name: string }
  | { type: "rename_group"; old: string; new: string };

interface Results {
  row: RowDetails;
  preview: { rows: PreviewRow[] };
  columns: { columns: Column[]; total: number };
  search: { count: number };
  lens: Neighborhood;
  explain: { features: Difference[] };
  code: { code: string };
}

export type Result<Type> = Type extends keyof Results ? Results[Type] : null;

/** Whatever is behind the view: a kernel, or the data inside a stand-alone page. */
export interface Backend {
  /** False for a stand-alone page, which has no run to control. */
  readonly live: boolean;
  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  ask(request: Request): Promise<unknown>;
}

/** A copy that starts at a multiple of 8, as typed arrays need; a host hands over views into a message. */
export function aligned(bytes: DataView, start = 0): ArrayBuffer {
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, bytes.byteLength - start).slice().buffer;
}
