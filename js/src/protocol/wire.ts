/** What the view needs of whatever is behind it. The types of all that travels are generated from Python's. */
import type { Requests } from "../state/requests";
import type { Traits as KernelTraits, Results } from "./generated";

export type * from "./generated";

export interface Traits extends KernelTraits {
  /** Only a stand-alone page has these: its title, the names of its colourings, and the place of the one shown. */
  _title: string | null;
  _parameters: string[];
  _positions: number[] | null;
  _colorings: string[];
  _coloring: number;
  /** The rows that have a picture, where a page has no room for all. */
  _pictured: DataView | null;
  _has_profile: boolean;
}

export type Result<Type extends keyof Results> = Results[Type];

const NO_BYTES = new DataView(new ArrayBuffer(0));

/** Every trait, with what stands in for one that is absent, as the playground's are elsewhere. */
export const BLANK_TRAITS: Traits = {
  method: "",
  prepare: null,
  layer: null,
  n_clusters: null,
  point_size: null,
  opacity: null,
  height: 520,
  clusters: 3,
  case: "",
  _revision: [0, 0],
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
    scores: null,
    fidelity: null,
    clusters: null,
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
    outdated: null,
    no_features: null,
    preparation: null,
    summary: "",
    is_prepared: true,
    layers: [],
    gene_source: null,
    methods: [],
    controls: [],
    history: { undo: null, redo: null },
    disabled: {},
    trail: [],
    groups: [],
    camera: null,
    has_pictures: false,
    verdicts: 0,
    by_meaning: false,
  },
  _colors: { kind: "none", palette: ["#4269d0"] },
  _names: null,
  _pictures: null,
  _placed: null,
  _playground: null,
  _panes: [],
  _title: null,
  _parameters: [],
  _positions: null,
  _colorings: [],
  _coloring: 0,
  _pictured: null,
  _has_profile: false,
};

/** A kernel, the data inside a stand-alone page, or the whole view of linked maps behind one of them. */
export interface Backend {
  /** False if there is no run to control. */
  readonly live: boolean;
  readonly requests: Requests;
  /** Gives a trait's present value, or undefined if there is no such trait, and reports each later one. */
  follow(name: string, changed: (value: unknown) => void): unknown;
}

/** A copy that starts at a multiple of 8, as typed arrays need; a host hands over views into a message. */
export function aligned(bytes: DataView, start = 0): ArrayBuffer {
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, bytes.byteLength - start).slice().buffer;
}
