import { computed, effect, type ReadonlySignal, type Signal, signal, untracked } from "@preact/signals-core";
import { aligned, type Backend, BLANK_TRAITS, type Request, type Result, type Traits } from "../protocol/wire";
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
import type { Requests } from "./requests";
import { newestOnly } from "./timing";

export type Tool = "lasso" | "box" | "pan";
export type Answer<Value> = { value: Value; error?: undefined } | { value?: undefined; error: string } | null;
type TraitValue<Name> = Name extends keyof Traits ? Traits[Name] : unknown;
type TraitSignals = { [Name in keyof Traits]: Signal<Traits[Name]> };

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

/** All that one view knows. Derived values are lazy: a view that does not draw does not decode frames either. */
export class Store {
  /** The facts: what the kernel last said. Only the backend writes to them. */
  readonly traits: TraitSignals;
  /** The wishes: what the user has asked for since. */
  readonly requests: Requests;
  readonly alert: Requests["alert"];
  private readonly wishes = new Map<string, ReadonlySignal<unknown>>();
  private readonly followed = new Map<string, Signal<unknown>>();

  readonly tool = signal<Tool>("lasso");
  readonly panel = signal<"colour" | "selection" | "row">("colour");
  readonly popover = signal<"search" | "settings" | "data" | "notices" | null>(null);
  readonly drawerOpen = signal(false);
  readonly hoveredRow = signal<number | null>(null);
  /** The place among the new rows of the one under the pointer. */
  readonly hoveredPlaced = signal<number | null>(null);
  /** The row whose details and neighbours are shown without a change of the selection. */
  readonly inspectedRow = signal<number | null>(null);
  /** A row that is pointed at away from this map. It is ringed, and gets no tooltip. */
  readonly pointedRow = signal<number | null>(null);
  /** In one part of a split map, the rows of that part. The others are grey. */
  readonly shown = signal<Mask | null>(null);
  /** The rows of the legend's entry under the pointer. */
  readonly highlighted = signal<Mask | null>(null);
  readonly kernelGone = signal(false);
  /** The kernel cannot be reached for now. Requests wait until it can. */
  readonly offline = signal(false);
  /** Counts the times that the host may have changed its theme. */
  readonly restyles = signal(0);
  readonly visible = signal(false);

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
    const rows = this.highlighted.value ?? (this.selected.value > 0 ? this.selection.value : null);
    return rows && this.shown.value ? intersection(rows, this.shown.value) : rows;
  });
  readonly emphasised = computed(() => (this.emphasis.value ? count(this.emphasis.value) : 0));

  readonly showNames = computed(
    () => this.names.value !== null && (this.wanted("_names").value ?? !this.inPlayground.value),
  );

  readonly linked = computed(() => this.traits._panes.value.length > 0);
  readonly inPlayground = computed(() => this.traits._playground.value !== null);

  /** The row whose neighbourhood is shown: the inspected one, a selection of one, or the playground's own choice. */
  readonly lensRow = computed(() => {
    if (this.inspectedRow.value !== null) return this.inspectedRow.value;
    if (this.selected.value === 1) return firstRows(this.selection.value, 1)[0];
    return this.anySelected.value ? null : (this.traits._playground.value?.focus ?? null);
  });

  readonly lensLit = computed(
    () => this.lensRow.value !== null && this.method.value.lens && this.backend.live && !this.noFeatures.value,
  );
  readonly lens: ReadonlySignal<Answer<Result<"lens">>>;

  constructor(
    readonly backend: Backend,
    readonly lifetime: AbortSignal,
  ) {
    this.requests = backend.requests;
    this.alert = backend.requests.alert;
    this.traits = Object.fromEntries(
      Object.entries(BLANK_TRAITS).map(([name, blank]) => [name, this.trait(name, blank)]),
    ) as TraitSignals;
    this.on([this.selection, this.onMap, this.dataVersion], () => (this.inspectedRow.value = null));
    this.on([this.traits._scene, this.traits._selection, this.traits._colors], () => {
      if (this.alert.value?.refusal) this.alert.value = null;
    });
    this.lens = this.query(
      () => {
        const row = this.lensRow.value;
        return row !== null && this.lensLit.value ? { type: "lens", row } : null;
      },
      { again: [this.settings, this.space], afresh: [this.dataVersion] },
    );
  }

  /** Runs `react` now, and again whenever a signal that it read changes, for as long as the view lives. */
  watch(react: () => unknown): void {
    this.lifetime.addEventListener(
      "abort",
      effect(() => void react()),
    );
  }

  /** Runs `react` now, and again whenever one of `sources` changes, whatever else it reads. */
  on(sources: readonly ReadonlySignal<unknown>[], react: () => unknown): void {
    this.watch(() => {
      for (const source of sources) source.value;
      untracked(react);
    });
  }

  /** Any trait by its name, which the backend keeps up to date from the first call on. */
  trait<Value = unknown>(name: string, blank?: Value): Signal<Value> {
    if (!this.followed.has(name)) {
      const trait: Signal<unknown> = signal(this.backend.follow(name, (value) => (trait.value = value)) ?? blank);
      this.followed.set(name, trait);
    }
    return this.followed.get(name) as Signal<Value>;
  }

  /** What a control shows for a trait: the user's unanswered value, or else the kernel's. */
  wanted<Name extends string>(name: Name): ReadonlySignal<TraitValue<Name>> {
    if (!this.wishes.has(name)) {
      const fact = this.trait(name);
      this.wishes.set(
        name,
        computed(() => (this.requests.wish(name) ?? fact).value),
      );
    }
    return this.wishes.get(name) as ReadonlySignal<TraitValue<Name>>;
  }

  set<Name extends string>(name: Name, value: TraitValue<Name>): void {
    this.requests.set(name, value);
  }

  select(picked: Mask, how: Combine = "replace", gesture?: string): void {
    this.command({ type: "select", base64: toBase64(picked), how, gesture });
  }

  /** Shows a row and its neighbours. A selection of one moves to it, and a larger one stays. */
  inspect(row: number): void {
    if (this.selected.peek() > 1 || !this.backend.live) this.inspectedRow.value = row;
    else this.select(maskOf(this.rows.peek(), (other) => other === row));
    this.panel.value = "row";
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

  ask<R extends Request>(request: R): Promise<Result<R["type"]>> {
    return this.requests.ask(request);
  }

  command<R extends Request>(request: R): Promise<Result<R["type"]> | undefined> {
    return this.requests.command(request);
  }

  /**
   * Keeps the answer to a question up to date, with one request in flight. When a signal in `again` changes, the old
   * answer stays until the new one comes; when the question or a signal in `afresh` does, it goes at once.
   */
  query<R extends Request>(
    question: () => R | null,
    { again = [], afresh = [] }: { again?: ReadonlySignal<unknown>[]; afresh?: ReadonlySignal<unknown>[] } = {},
  ): ReadonlySignal<Answer<Result<R["type"]>>> {
    const answer = signal<Answer<Result<R["type"]>>>(null);
    const current = computed(question);
    const enqueue = newestOnly();
    let generation = 0;
    this.on([current, ...afresh], () => {
      generation++;
      answer.value = null;
    });
    this.on([current, ...afresh, ...again], () => {
      if (!current.value) return;
      enqueue(async () => {
        // Whatever else changes in this turn, such as the generation, comes first.
        await null;
        const [request, asked] = [current.peek(), generation];
        if (!request) return;
        const outcome = await this.ask(request).then(
          (value) => ({ value }),
          (error: Error) => ({ error: error.message }),
        );
        if (asked === generation) answer.value = outcome;
      });
    });
    return answer;
  }
}
