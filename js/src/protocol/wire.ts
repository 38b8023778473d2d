/** The types of docs/wire.md. */
import type { Combine, Gesture } from "../state/mask";

export type Status = "preparing" | "running" | "paused" | "converged" | "failed" | "closed";

export interface Progress {
  label: string;
  fraction: number;
}

export interface Run {
  status: Status;
  iteration: number;
  loss: number | null;
  progress: Progress | null;
  error: string | null;
  curve: [iteration: number, loss: number][];
  marks: [iteration: number, label: string][];
  variance: [number, number] | null;
  fidelity: number | null;
  coloring: Progress | null;
  coloring_error: string | null;
  panes?: PaneRun[];
}

export interface PaneRun extends Pick<Run, "status" | "progress" | "error"> {
  scores: { local: number | null; global: number | null } | null;
  scoring: boolean;
  adopted: boolean;
}

export interface Method {
  key: string;
  label: string;
  loss: string;
  lens: boolean;
  runs: boolean;
  given: boolean;
}

export interface SliderControl {
  kind: "slider";
  low: number;
  high: number;
  log: boolean;
  step: number | null;
  whole: boolean;
  least: number;
  most: number | null;
  used: number;
}

export type Control = {
  name: string;
  label: string;
  methods: string[];
  place: "bar" | "settings" | "data" | "clusters";
} & (SliderControl | { kind: "choice"; options: { value: string; label: string }[] } | { kind: "flag" });

export interface Group {
  name: string;
  count: number;
  off_map?: number;
}

export interface Scene {
  id: string;
  rows: number;
  mapped: number;
  features: number;
  data: number;
  notices: string[];
  advice: { key: string; text: string; button: string } | null;
  no_features: string | null;
  prepared: string | null;
  layers: string[];
  gene_source: string | null;
  methods: Method[];
  controls: Control[];
  disabled: Record<string, string | undefined>;
  history: { undo: string | null; redo: string | null };
  trail: number[];
  groups: Group[];
}

/** Where the colours come from. */
export interface ColorOrigin {
  computed?: "map_cluster" | "map_fidelity" | "map_group" | null;
  is_feature?: boolean;
  twin?: string | null;
  gene_source?: string | null;
  separation?: number[];
  separate?: boolean[];
}

export type Colors = ColorOrigin & ColorScale;

type ColorScale =
  | { kind: "none"; palette: string[] }
  | { kind: "categories"; name: string; palette: string[]; labels: string[]; missing: string; codes: DataView }
  | {
      kind: "numbers" | "dates";
      name: string;
      palette: string[];
      missing: string;
      domain: [number, number] | null;
      values: DataView;
    };

export interface PaneDescription {
  title: string;
  frame: string;
  colors: Colors | null;
  shown: DataView | null;
  adoptable: boolean;
}

export interface Placed {
  xy: DataView;
  novelty: DataView;
  labels: string[];
}

export interface Playground {
  cases: { key: string; label: string; lesson: string }[];
  focus: number;
  map_silhouette: number | null;
  data_silhouette: number | null;
  separation: number | null;
}

/** The methods' parameters are traits too, which `Scene.controls` names. */
export interface Traits {
  method: string;
  prepare: string | null;
  layer: string | null;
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
  _names: boolean | null;
  _placed: Placed | null;
  _playground: Playground | null;
  _panes: PaneDescription[];
  /** Only a stand-alone page has these: its title, the names of its colourings, and the place of the one shown. */
  _title: string | null;
  _colorings: string[];
  _coloring: number;
}

const NO_BYTES = new DataView(new ArrayBuffer(0));

/** Every trait, with what stands in for one that is absent, as the playground's are elsewhere. */
export const BLANK_TRAITS: Traits = {
  method: "",
  prepare: null,
  layer: null,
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
    coloring: null,
    coloring_error: null,
  },
  _scene: {
    id: "",
    rows: 0,
    mapped: 0,
    features: 0,
    data: 0,
    notices: [],
    advice: null,
    no_features: null,
    prepared: null,
    layers: [],
    gene_source: null,
    methods: [],
    controls: [],
    history: { undo: null, redo: null },
    disabled: {},
    trail: [],
    groups: [],
  },
  _colors: { kind: "none", palette: ["#4269d0"] },
  _names: null,
  _placed: null,
  _playground: null,
  _panes: [],
  _title: null,
  _colorings: [],
  _coloring: 0,
};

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

export interface RowPage {
  columns: { key: string; name: string; numeric: boolean }[];
  rows: { row: number; label: string; cells: string[]; image: string | null }[];
  total: number;
}

export interface Nearest extends RowPage {
  distances: number[];
}

export interface FeatureChoice {
  key: string;
  name: string;
  used: boolean;
  share: number | null;
  reason: string | null;
  alone: boolean;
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
  ranks: number;
}

export interface Difference {
  key: string;
  name: string;
  kind: "features" | "categories" | "words";
  auc: number;
  selected?: number[];
  rest?: number[];
  value?: string;
  shares: [selected: number, rest: number] | null;
}

export type Request =
  | { type: "poll" | "pause" | "resume" | "step" | "restart" | "preview" | "drill_down" | "code" }
  | { type: "undo" | "redo" | "default_features" | "select_doubtful" | "clear_placed" }
  | { type: "row" | "lens" | "nearest"; row: number }
  | { type: "rows"; sort: string | null; descending: boolean; start: number; count: number }
  | { type: "explain"; versus: string | null }
  | { type: "columns" | "features"; query: string }
  | { type: "use_feature"; key: string; used: boolean }
  | { type: "take_advice" | "dismiss_advice"; key: string }
  | { type: "swatch"; label: string; color: string }
  | { type: "keep_clusters"; name: string | null }
  | { type: "color"; key: string | null }
  | { type: "search"; text: string }
  | ({ type: "set"; name: string } & ({ value: unknown } | { base64: string }))
  | { type: "select"; base64: string; how: Combine }
  | { type: "back"; levels: number }
  | { type: "adopt"; index: number }
  | { type: "name_selection" | "remove_group" | "select_group"; name: string }
  | { type: "rename_group"; old: string; new: string; merge: boolean };

interface Results {
  row: RowDetails;
  preview: { rows: PreviewRow[] };
  columns: { columns: Column[]; total: number };
  search: { count: number; off_map?: number };
  rows: RowPage;
  nearest: Nearest;
  features: { features: FeatureChoice[]; total: number; chosen: boolean };
  keep_clusters: { replaced: string[] };
  select_doubtful: { count: number };
  lens: Neighborhood;
  explain: { features: Difference[] };
  code: { code: string };
}

export type Result<Type> = Type extends keyof Results ? Results[Type] : null;

/** Whatever is behind the view: a kernel, or the data inside a stand-alone page. */
export interface Backend {
  /** False for a stand-alone page, which has no run to control. */
  readonly live: boolean;
  /** Gives a trait's present value, or undefined if there is no such trait, and reports each later one. */
  follow(name: string, changed: (value: unknown) => void): unknown;
  /** A `gesture` is how a selection came about. A kernel repeats it on its own selection, which may be newer. */
  set(name: string, value: unknown, gesture?: Gesture): void;
  ask(request: Request): Promise<unknown>;
}

/** A copy that starts at a multiple of 8, as typed arrays need; a host hands over views into a message. */
export function aligned(bytes: DataView, start = 0): ArrayBuffer {
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, bytes.byteLength - start).slice().buffer;
}
