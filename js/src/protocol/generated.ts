// Written by `make generated` from src/embedding_widget/_view/. Do not edit it.

export type Status = "preparing" | "running" | "paused" | "converged" | "failed" | "closed";

export type Control = SliderControl | ChoiceControl | FlagControl;

export type Colors = PlainColor | CategoryColors | RampColors;

export type KernelMessage = Reply | Alert | RollCall | Still;

export interface Progress {
  label: string;
  fraction: number;
}

/** How far one of several linked maps is. */
export interface PaneRun {
  status: Status;
  progress: Progress | null;
  error: string | null;
  scores: Partial<Record<string, number | null>> | null;
  scoring: boolean;
  adopted: boolean;
}

/** How true the map is, from a sample. While it moves, they lag a little behind. */
export interface LiveScores {
  neighbors: number;
  distances: number | null;
}

/** How far the map is. Of linked maps, it describes the one that is furthest behind. */
export interface Run {
  status: Status;
  iteration: number;
  loss: number | null;
  progress: Progress | null;
  error: string | null;
  curve: [number, number][];
  marks: [number, string][];
  variance: number[] | null;
  scores: LiveScores | null;
  fidelity: number | null;
  clusters: number | null;
  coloring: Progress | null;
  coloring_error: string | null;
  panes?: PaneRun[];
}

export interface Method {
  key: string;
  label: string;
  loss: string;
  lens: boolean;
  runs: boolean;
  given: boolean;
}

/** The track runs from `low` to `high`, and a typed value from `least` to `most`. `used` is the value in force. */
export interface SliderControl {
  name: string;
  label: string;
  methods: string[];
  place: "bar" | "settings" | "data" | "clusters";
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

export interface Option {
  value: string;
  label: string;
}

export interface ChoiceControl {
  name: string;
  label: string;
  methods: string[];
  place: "bar" | "settings" | "data" | "clusters";
  kind: "choice";
  options: Option[];
}

export interface FlagControl {
  name: string;
  label: string;
  methods: string[];
  place: "bar" | "settings" | "data" | "clusters";
  kind: "flag";
}

export interface Group {
  name: string;
  count: number;
  off_map?: number;
}

/** What Undo and Redo would change. */
export interface History {
  undo: string | null;
  redo: string | null;
}

/** Where the user has panned and zoomed to, on the map with this id. */
export interface SavedCamera {
  map: number;
  x: number;
  y: number;
  zoom: number;
}

/** All that changes only by a command. The view names no method or parameter itself, and draws those listed here. */
export interface Scene {
  id: string;
  rows: number;
  mapped: number;
  features: number;
  data: number;
  notices: string[];
  outdated: string | null;
  no_features: string | null;
  preparation: string | null;
  summary: string;
  is_prepared: boolean;
  layers: string[];
  gene_source: string | null;
  methods: Method[];
  controls: Control[];
  disabled: Partial<Record<string, string>>;
  trail: number[];
  groups: Group[];
  history: History;
  camera: SavedCamera | null;
  has_pictures: boolean;
  verdicts: number;
  by_meaning: boolean;
}

/** Names on the map. `codes` is as in `Categories`, or None where the names are those of the colours. */
export interface NameLayer {
  labels: string[];
  codes: DataView | null;
  examples: number[];
}

export interface Names {
  labels: string[];
  codes: DataView | null;
  examples: number[];
  broad: NameLayer | null;
}

/** `codes` has a uint16 for each row, and 65535 is a missing value. */
export interface Categories {
  labels: string[];
  codes: DataView;
}

export interface PlainColor {
  computed?: "map_cluster" | "map_fidelity" | "map_group" | null;
  names?: Names;
  named_by?: "map_cluster" | "map_group" | null;
  is_feature?: boolean;
  twin?: string | null;
  gene_source?: string | null;
  note?: string | null;
  can_switch?: boolean;
  separation?: number[];
  separate?: boolean[];
  one_batch?: (string | null)[];
  kind: "none";
  palette: string[];
}

export interface CategoryColors {
  computed?: "map_cluster" | "map_fidelity" | "map_group" | null;
  names?: Names;
  named_by?: "map_cluster" | "map_group" | null;
  is_feature?: boolean;
  twin?: string | null;
  gene_source?: string | null;
  note?: string | null;
  can_switch?: boolean;
  separation?: number[];
  separate?: boolean[];
  one_batch?: (string | null)[];
  labels: string[];
  codes: DataView;
  kind: "categories";
  name: string;
  palette: string[];
  missing: string;
}

/** The palette is spread evenly over `domain`. `values` has a float64 for each row, with dates in milliseconds. */
export interface RampColors {
  computed?: "map_cluster" | "map_fidelity" | "map_group" | null;
  names?: Names;
  named_by?: "map_cluster" | "map_group" | null;
  is_feature?: boolean;
  twin?: string | null;
  gene_source?: string | null;
  note?: string | null;
  can_switch?: boolean;
  separation?: number[];
  separate?: boolean[];
  one_batch?: (string | null)[];
  kind: "numbers" | "dates";
  name: string;
  palette: string[];
  missing: string;
  domain: [number, number] | null;
  values: DataView;
  is_expression?: boolean;
}

/** One of several linked maps. */
export interface PaneDescription {
  title: string;
  frame: string;
  colors: PlainColor | CategoryColors | RampColors | null;
  shown: DataView | null;
  adoptable: boolean;
}

/** The rows of `place`. Both buffers hold float32, and `xy` is NaN for a row without a place. */
export interface Placed {
  xy: DataView;
  novelty: DataView;
  labels: string[];
}

export interface Case {
  key: string;
  label: string;
  lesson: string;
}

export interface Playground {
  cases: Case[];
  focus: number;
  map_silhouette: number | null;
  data_silhouette: number | null;
  separation: number | null;
}

/** What a view knows of the kernel. Each of `Scene.controls` is a trait too, and not every widget has them all. */
export interface Traits {
  method: string;
  prepare: string | null;
  layer: string | null;
  point_size: number | null;
  opacity: number | null;
  height: number;
  clusters: number;
  case: string;
  _revision: [number, number];
  _selection: DataView;
  n_clusters: number | null;
  _names: boolean | null;
  _pictures: boolean | null;
  _paced: boolean;
  _frame: DataView;
  _run: Run;
  _scene: Scene;
  _colors: Colors;
  _placed: Placed | null;
  _playground: Playground | null;
  _panes: PaneDescription[];
}

export interface RowDetails {
  label: string;
  fields: [string, string][];
  image: string | null;
}

export interface PreviewRow {
  row: number;
  label: string;
  text: string;
  image: string | null;
}

export interface Preview {
  rows: PreviewRow[];
}

export interface TableColumn {
  key: string;
  name: string;
  numeric: boolean;
}

/** A doubtful row's label. `decided` is the one that the user has chosen for it since. */
export interface Review {
  old: string;
  suggested: string;
  decided: string | null;
}

export interface TableRow {
  row: number;
  label: string;
  cells: string[];
  image: string | null;
  review?: Review;
}

export interface Reviewing {
  column: string;
  labels: string[];
  leading: number;
  undecided: number;
}

export interface RowPage {
  columns: TableColumn[];
  rows: TableRow[];
  total: number;
  order?: string;
  reviewing?: Reviewing;
}

export interface Nearest {
  columns: TableColumn[];
  rows: TableRow[];
  total: number;
  order?: string;
  reviewing?: Reviewing;
  distances: number[];
}

/** A row's neighbours with their weights, nearest first. `ranks` is the most that the slider can ask for. */
export interface Neighborhood {
  rows: number[];
  weights: number[];
  sigma: number;
  rho: number | null;
  symbol: string;
  ranks: number;
}

/** A number has the two histograms, and a category or a word has a `value`. */
export interface Difference {
  key: string;
  name: string;
  kind: "features" | "categories" | "words";
  auc: number;
  selected?: number[];
  rest?: number[];
  value?: string;
  shares: number[] | null;
}

export interface Explanation {
  features: Difference[];
}

export interface FeatureChoice {
  key: string;
  name: string;
  used: boolean;
  share: number | null;
  reason: string | null;
  note: string | null;
  alone: boolean;
}

export interface BatchChoice {
  key: string;
  name: string;
  used: boolean;
}

export interface FeatureList {
  features: FeatureChoice[];
  total: number;
  chosen: boolean;
}

export interface Column {
  key: string;
  name: string;
  group: "map" | "column" | "feature";
}

export interface ColumnList {
  columns: Column[];
  total: number;
}

export interface Found {
  count: number;
  off_map?: number;
  problem?: string;
}

export interface Completion {
  text: string;
  label: string;
}

export interface ProfileColumn {
  key: string | null;
  name: string;
  added: boolean;
}

/** `heat` runs from -1 to 1. For a gene it is the scaled mean, and `share` gives the size of the dot. */
export interface ProfileCell {
  text: string;
  value: number | null;
  heat: number;
  share: number | null;
}

export interface ProfileRow {
  name: string;
  color: string;
  size: number;
  cells: ProfileCell[];
}

export interface Profile {
  by: string;
  choices: Option[];
  columns: ProfileColumn[];
  rows: ProfileRow[];
  total: number;
}

/** A group that lost rows to a new one, with its size before and after. */
export interface GroupLoss {
  name: string;
  before: number;
  after: number;
}

export interface Code {
  code: string;
}

/** The view takes a request as done once it has the traits up to `revision`. */
export interface Reply {
  type: "reply";
  id: string;
  revision: number;
  result?: unknown;
  error?: string;
}

/** A failure that no request waits for. */
export interface Alert {
  type: "alert";
  text: string;
}

/** Asks each view to answer with `here`. */
export interface RollCall {
  type: "roll_call";
}

/** The stored picture as a MIME bundle. After a reload the host cannot find its output, so the view renews it. */
export interface Still {
  type: "still";
  data: Partial<Record<string, unknown>>;
}

export type Request =
  | { type: "accept_all" }
  | { type: "adopt"; index: number }
  | { type: "attach"; view: string }
  | { type: "back"; levels: number }
  | { type: "batch"; key: string | null }
  | { type: "batches" }
  | { type: "camera"; camera: SavedCamera | null }
  | { type: "cancel_gesture"; gesture: string }
  | { type: "clear_placed" }
  | { type: "cluster_names"; always: boolean }
  | { type: "code" }
  | { type: "color"; key: string | null }
  | { type: "color_by_group" }
  | { type: "color_scale"; categories: boolean }
  | { type: "columns"; query: string }
  | { type: "complete"; text: string }
  | { type: "correct"; row: number; label: string }
  | { type: "default_features" }
  | { type: "detach"; view: string }
  | { type: "drill_down" }
  | { type: "explain"; versus?: string | null }
  | { type: "features"; query: string }
  | { type: "here"; view: string }
  | { type: "keep_clusters"; name: string | null }
  | { type: "leave_out_color" }
  | { type: "lens"; row: number }
  | { type: "name_cluster"; old: string; new: string; broad: boolean }
  | { type: "name_selection"; name: string; row?: number | null }
  | { type: "nearest"; row: number }
  | { type: "pause" }
  | { type: "pictures"; rows: number[] }
  | { type: "poll"; view: string; since: number }
  | { type: "preview" }
  | { type: "profile"; by: string | null; added: string[] }
  | { type: "redo" }
  | { type: "remove_group"; name: string }
  | { type: "rename_group"; old: string; new: string; merge?: boolean }
  | { type: "restart" }
  | { type: "resume" }
  | { type: "row"; row: number }
  | { type: "rows"; sort: string | null; descending: boolean; start: number; count: number }
  | { type: "search"; text: string; how?: "replace" | "add" | "subtract" | "intersect"; by_meaning?: boolean; final?: boolean; gesture?: string | null }
  | { type: "seen"; view: string; lag: number }
  | { type: "select"; base64: string; how: "replace" | "add" | "subtract" | "intersect"; gesture?: string | null }
  | { type: "select_class"; by: string; name: string; how: "replace" | "add" | "subtract" | "intersect" }
  | { type: "select_doubtful" }
  | { type: "select_group"; name: string; how?: "replace" | "add" | "subtract" | "intersect" }
  | { type: "select_near_duplicates" }
  | { type: "set"; name: string; value: unknown }
  | { type: "step" }
  | { type: "swatch"; label: string; color: string }
  | { type: "undo" }
  | { type: "use_feature"; key: string; used: boolean };

export interface Results {
  accept_all: null;
  adopt: null;
  attach: null;
  back: null;
  batch: null;
  batches: BatchChoice[];
  camera: null;
  cancel_gesture: null;
  clear_placed: null;
  cluster_names: null;
  code: Code;
  color: null;
  color_by_group: null;
  color_scale: null;
  columns: ColumnList;
  complete: Completion[];
  correct: null;
  default_features: null;
  detach: null;
  drill_down: null;
  explain: Explanation;
  features: FeatureList;
  here: null;
  keep_clusters: GroupLoss[];
  leave_out_color: null;
  lens: Neighborhood;
  name_cluster: GroupLoss[];
  name_selection: GroupLoss[];
  nearest: Nearest;
  pause: null;
  pictures: (string | null)[];
  poll: null;
  preview: Preview;
  profile: Profile;
  redo: null;
  remove_group: null;
  rename_group: null;
  restart: null;
  resume: null;
  row: RowDetails;
  rows: RowPage;
  search: Found;
  seen: null;
  select: null;
  select_class: null;
  select_doubtful: Found;
  select_group: null;
  select_near_duplicates: Found;
  set: null;
  step: null;
  swatch: null;
  undo: null;
  use_feature: null;
}

export const KINDS = {
  accept_all: "edit",
  adopt: "edit",
  attach: "action",
  back: "edit",
  batch: "edit",
  batches: "query",
  camera: "action",
  cancel_gesture: "edit",
  clear_placed: "edit",
  cluster_names: "edit",
  code: "query",
  color: "edit",
  color_by_group: "edit",
  color_scale: "edit",
  columns: "query",
  complete: "query",
  correct: "edit",
  default_features: "edit",
  detach: "action",
  drill_down: "edit",
  explain: "query",
  features: "query",
  here: "action",
  keep_clusters: "edit",
  leave_out_color: "edit",
  lens: "query",
  name_cluster: "edit",
  name_selection: "edit",
  nearest: "query",
  pause: "action",
  pictures: "query",
  poll: "action",
  preview: "query",
  profile: "query",
  redo: "edit",
  remove_group: "edit",
  rename_group: "edit",
  restart: "action",
  resume: "action",
  row: "query",
  rows: "query",
  search: "action",
  seen: "action",
  select: "edit",
  select_class: "edit",
  select_doubtful: "edit",
  select_group: "edit",
  select_near_duplicates: "action",
  set: "action",
  step: "action",
  swatch: "edit",
  undo: "edit",
  use_feature: "edit",
} as const;

// These say how points and names are drawn. _scene/style.py explains them.
export const MAP_SIDE = 520;
export const RADIUS = 4.2;
export const RADIUS_POINTS = 150;
export const RADIUS_POWER = -0.25;
export const LEAST_RADIUS = 0.5;
export const MOST_RADIUS = 6.0;
export const FEWEST_POINTS = 100;
export const MOST_OPACITY = 0.9;
export const OPACITY_POINTS = 8000;
export const OPACITY_POWER = -0.22;
export const LEAST_OPACITY = 0.25;
export const DIMMED = 0.27;
export const UNEXPRESSED = "#c4c7cc";
export const PLACED_ROOM = 120;
export const LEAST_PLACED_SIDE = 3;
export const MOST_PLACED_SIDE = 8;
export const NOVEL = 0.95;
export const SPOT_RADIUS = 24;
export const MOST_COVERED = 0.13;
export const FEWEST_NAMES = 24;
export const MOST_NAMES = 300;
export const NAME_WIDTH_EM = 14.5;
export const BREAK_BETWEEN_WORDS = 24;
export const BREAK_WITHIN_WORD = 36;
export const MOVE_ACROSS = 6;
export const MOVE_DOWN = 4;
export const MOVE_ACROSS_COST = 0.6;
export const PICTURE_SIDE = 40;
export const PICTURE_FRAME = 2;
export const SLICE_MARK = "≈";
export const SLICE_NOTE = "≈ only a slice of a continuum";
