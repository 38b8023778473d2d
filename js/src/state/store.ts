import { computed, type ReadonlySignal, signal } from "@preact/signals-core";
import { aligned, type Backend, type Result } from "../protocol/wire";
import { greyedOut, readColoring, readNames, rowColors } from "./coloring";
import { readFrame, readHeader } from "./frame";
import {
  type Combine,
  combined,
  count,
  firstRows,
  fromBase64,
  has,
  intersection,
  type Mask,
  maskOf,
  sameRows,
  toBase64,
} from "./mask";
import { readPlaced } from "./placed";
import { type Answer, Session } from "./session";
import { Ui } from "./ui";

const NO_METHOD = { key: "", label: "", loss: "", lens: false, runs: false, given: false };

/** A derived mask that counts as changed only when its rows have, and so not when the kernel confirms a lasso. */
function computedRows(compute: () => Mask): ReadonlySignal<Mask> {
  let last: Mask = new Uint8Array();
  return computed(() => {
    const rows = compute();
    if (!sameRows(rows, last)) last = rows;
    return last;
  });
}

/** One map and its selection. Derived values are lazy: a view that does not draw does not decode frames either. */
export class Store extends Session {
  readonly hoveredRow = signal<number | null>(null);
  /** The place among the new rows of the one under the pointer. */
  readonly hoveredPlaced = signal<number | null>(null);
  /** A row that is pointed at away from this map. It is ringed, and gets no tooltip. */
  readonly pointedRow = signal<number | null>(null);
  /** In one part of a split map, the rows of that part. The others are grey. */
  readonly shown = signal<Mask | null>(null);

  readonly rows = computed(() => this.traits._scene.value.rows);
  readonly mapped = computed(() => this.traits._scene.value.mapped);
  readonly dataVersion = computed(() => this.traits._scene.value.data);
  readonly method = computed(() => {
    const key = this.traits.method.value;
    return this.traits._scene.value.methods.find((method) => method.key === key) ?? NO_METHOD;
  });
  /** Changes whenever the method or any parameter does. */
  readonly settings = computed(() =>
    JSON.stringify([
      this.traits.method.value,
      this.traits._scene.value.controls.map(({ name }) => this.trait(name).value),
    ]),
  );
  /** Changes whenever the distances between rows may have. */
  readonly space = computed(() => {
    const { controls, features, preparation } = this.traits._scene.value;
    const values = controls.filter(({ place }) => place === "data").map(({ name }) => this.trait(name).value);
    return JSON.stringify([this.mapId.value, features, preparation, values]);
  });
  /** Why the map is a plain viewer, if it is. */
  readonly noFeatures = computed(() => this.traits._scene.value.no_features);
  readonly status = computed(() => this.traits._run.value.status);
  readonly underWay = computed(() => this.status.value === "preparing" || this.status.value === "running");
  /** Clusters, fidelity and the scores of linked maps may still be worked out when the map is at rest. */
  readonly atWork = computed(() => {
    const { progress, coloring, panes } = this.traits._run.value;
    return this.underWay.value || Boolean(progress || coloring || panes?.some(({ scoring }) => scoring));
  });
  readonly connected = computed(() => this.backend.live && !this.kernelGone.value && this.status.value !== "closed");
  readonly frame = computed(() => readFrame(this.traits._frame.value));
  readonly mapId = computed(() => readHeader(this.traits._frame.value)?.mapId ?? null);
  readonly coloring = computed(() => readColoring(this.traits._colors.value));
  readonly names = computed(() => readNames(this.traits._colors.value));
  /** Which of the map's own colourings is shown, if it is not a column's. */
  readonly colorSource = computed(() => this.traits._colors.value.computed ?? null);
  readonly placed = computed(() => readPlaced(this.traits._placed.value));
  readonly colors = computed(() => greyedOut(rowColors(this.coloring.value, this.rows.value), this.shown.value));
  /** The kernel's selection with the unanswered gestures on top, so that a lasso shows at once. */
  readonly wholeSelection = computedRows(() => {
    const pending = this.requests.pending.value;
    const cancelled = pending.flatMap((request) => (request.type === "cancel_gesture" ? request.gesture : []));
    return pending.reduce<Mask>(
      (rows, request) =>
        request.type === "select" && !cancelled.includes(request.gesture ?? "")
          ? combined(rows, fromBase64(request.base64), request.how)
          : rows,
      new Uint8Array(aligned(this.traits._selection.value)),
    );
  });
  /** Python or a link may select rows that are off the map. The view shows and acts on only those on the map. */
  readonly selection = computedRows(() => intersection(this.wholeSelection.value, this.onMap.value));
  readonly selected = computed(() => count(this.selection.value));
  readonly selectedOffMap = computed(() => count(this.wholeSelection.value) - this.selected.value);
  readonly anySelected = computed(() => this.selected.value + this.selectedOffMap.value > 0);

  /** Rows come and go only when the map is replaced, and mostly not even then, so this does not follow every frame. */
  readonly onMap: ReadonlySignal<Mask> = computedRows(() => {
    const xy = this.mapId.value === null ? undefined : this.frame.peek()?.xy;
    return maskOf(this.rows.value, (row) => !Number.isNaN(xy?.[2 * row]));
  });

  /** The rows that stay bright while the others dim. */
  readonly emphasis = computed(() => {
    const rows = this.ui.highlighted.value ?? (this.selected.value > 0 ? this.selection.value : null);
    return rows && this.shown.value ? intersection(rows, this.shown.value) : rows;
  });
  readonly emphasised = computed(() => (this.emphasis.value ? count(this.emphasis.value) : 0));

  readonly showNames = computed(
    () => this.names.value !== null && (this.wanted("_names").value ?? !this.inPlayground.value),
  );

  readonly showPictures = computed(
    () => this.traits._scene.value.has_pictures && (this.wanted("_pictures").value ?? true),
  );
  readonly hasProfile = computed(() =>
    this.backend.live
      ? this.traits._colors.value.kind === "categories" || !this.noFeatures.value
      : this.traits._has_profile.value,
  );

  readonly linked = computed(() => this.traits._panes.value.length > 0);
  readonly inPlayground = computed(() => this.traits._playground.value !== null);

  /** The row whose neighbourhood is shown: the inspected one, a selection of one, or the playground's own choice. */
  readonly lensRow = computed(() => {
    if (this.ui.inspectedRow.value !== null) return this.ui.inspectedRow.value;
    if (this.selected.value === 1) return firstRows(this.selection.value, 1)[0];
    return this.anySelected.value ? null : (this.traits._playground.value?.focus ?? null);
  });

  readonly lensLit = computed(
    () => this.lensRow.value !== null && this.method.value.lens && this.backend.live && !this.noFeatures.value,
  );
  readonly lens: ReadonlySignal<Answer<Result<"lens">>>;

  constructor(
    backend: Backend,
    lifetime: AbortSignal,
    readonly ui = new Ui(),
  ) {
    super(backend, lifetime);
    this.on([this.selection, this.onMap, this.dataVersion], () => (this.ui.inspectedRow.value = null));
    this.lens = this.query(
      () => {
        const row = this.lensRow.value;
        return row !== null && this.lensLit.value ? { type: "lens", row } : null;
      },
      { again: [this.settings, this.space], afresh: [this.dataVersion] },
    );
  }

  select(picked: Mask, how: Combine = "replace", gesture?: string): void {
    this.command({ type: "select", base64: toBase64(picked), how, gesture });
  }

  /** Shows a row and its neighbours. A selection of one moves to it, and a larger one stays. */
  inspect(row: number): void {
    if (this.selected.peek() > 1 || !this.backend.live) this.ui.inspectedRow.value = row;
    else this.select(maskOf(this.rows.peek(), (other) => other === row));
    this.ui.panel.value = "row";
  }

  clearSelection(gesture?: string): void {
    if (this.anySelected.peek())
      this.select(
        maskOf(this.rows.peek(), () => false),
        "replace",
        gesture,
      );
  }

  /** A row's position in the user's data. A stand-alone page holds only some rows, and counts its own from 0. */
  position(row: number): number {
    return this.traits._positions.peek()?.[row] ?? row;
  }

  /** The rows on the map that pass a test. */
  rowsWhere(test: (row: number) => boolean): Mask {
    const onMap = this.onMap.value;
    return maskOf(this.rows.value, (row) => has(onMap, row) && test(row));
  }
}
