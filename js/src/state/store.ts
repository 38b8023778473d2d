import { batch, computed, effect, type ReadonlySignal, type Signal, signal, untracked } from "@preact/signals-core";
import { readColoring, rowColors } from "./coloring";
import { readFrame, readHeader } from "./frame";
import { type Combine, combined, count, firstRows, has, type Mask, maskOf } from "./mask";
import { newestOnly } from "./timing";
import { aligned, type Backend, BLANK_TRAITS, type Request, type Result, TRAIT_NAMES, type Traits } from "./wire";

export type Tool = "lasso" | "box" | "pan";
export type Answer<Value> = { value: Value; error?: undefined } | { value?: undefined; error: string } | null;
type TraitSignals = { [Name in keyof Traits]: Signal<Traits[Name]> };

/** Names for more categories than this would cover the map, so they wait until they are asked for. */
const MOST_NAMES_UNASKED = 24;

/** All that one view knows. Derived values are lazy: a view that does not draw does not decode frames either. */
export class Store {
  readonly traits = Object.fromEntries(TRAIT_NAMES.map((name) => [name, signal(BLANK_TRAITS[name])])) as TraitSignals;

  readonly tool = signal<Tool>("lasso");
  readonly panel = signal<"colour" | "selection">("colour");
  readonly popover = signal<"search" | "settings" | "notices" | null>(null);
  readonly namesWanted = signal<boolean | null>(null);
  readonly hoveredRow = signal<number | null>(null);
  readonly hoveredCategory = signal<number | null>(null);
  readonly alert = signal<{ text: string } | null>(null);
  readonly kernelGone = signal(false);
  /** Counts the times that the host may have changed its theme. */
  readonly restyles = signal(0);
  readonly visible = signal(false);

  readonly rows = computed(() => this.traits._scene.value.rows);
  readonly mapped = computed(() => this.traits._scene.value.mapped);
  readonly dataVersion = computed(() => this.traits._scene.value.data);
  readonly status = computed(() => this.traits._run.value.status);
  readonly underWay = computed(() => this.status.value === "preparing" || this.status.value === "running");
  readonly connected = computed(() => this.backend.live && !this.kernelGone.value && this.status.value !== "closed");
  readonly frame = computed(() => readFrame(this.traits._frame.value));
  readonly epoch = computed(() => readHeader(this.traits._frame.value)?.epoch ?? null);
  readonly coloring = computed(() => readColoring(this.traits._colors.value));
  readonly colors = computed(() => rowColors(this.coloring.value, this.rows.value));
  readonly selection = computed<Mask>(() => new Uint8Array(aligned(this.traits._selection.value)));
  readonly selected = computed(() => count(this.selection.value));

  /** Rows come and go only with the epoch, so this does not follow every frame. */
  readonly onMap = computed(() => {
    const xy = this.epoch.value === null ? undefined : this.frame.peek()?.xy;
    return maskOf(this.rows.value, (row) => !Number.isNaN(xy?.[2 * row]));
  });

  /** The rows that stay bright while the others dim. */
  readonly emphasis = computed(() => {
    const code = this.hoveredCategory.value;
    if (code !== null) return this.category(code);
    return this.selected.value > 0 ? this.selection.value : null;
  });

  readonly showNames = computed(() => {
    const coloring = this.coloring.value;
    if (coloring.kind !== "categories") return false;
    return this.namesWanted.value ?? (coloring.labels.length <= MOST_NAMES_UNASKED && !this.inPlayground.value);
  });

  readonly inPlayground = computed(() => this.traits._playground.value !== null);

  /** The row whose neighbourhood is shown: a selection of one, or else the playground's own choice. */
  readonly lensRow = computed(() => {
    if (this.selected.value === 1) return firstRows(this.selection.value, 1)[0];
    return this.selected.value === 0 ? (this.traits._playground.value?.focus ?? null) : null;
  });

  readonly lensLit = computed(
    () => this.lensRow.value !== null && this.traits.method.value !== "pca" && this.backend.live,
  );
  readonly lens: ReadonlySignal<Answer<Result<"lens">>>;

  constructor(
    readonly backend: Backend,
    readonly lifetime: AbortSignal,
  ) {
    const { method, perplexity, n_neighbors, metric, standardize } = this.traits;
    this.lens = this.query(
      () => {
        const row = this.lensRow.value;
        return row !== null && this.lensLit.value ? { type: "lens", row } : null;
      },
      { again: [method, perplexity, n_neighbors, metric, standardize, this.epoch], afresh: [this.dataVersion] },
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

  /** Takes a trait's value from the backend. */
  receive<Name extends keyof Traits>(name: Name, value: Traits[Name]): void {
    (this.traits[name] as Signal<Traits[Name]>).value = value;
  }

  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void {
    // One batch, so that the backend has the value before anything that depends on it asks a question.
    batch(() => {
      this.receive(name, value);
      this.backend.set(name, value);
    });
  }

  select(picked: Mask, how: Combine = "replace"): void {
    this.set("_selection", new DataView(combined(this.selection.peek(), picked, how).buffer));
  }

  clearSelection(): void {
    if (this.selected.peek() > 0) this.select(maskOf(this.rows.peek(), () => false));
  }

  /** The rows of one category that are on the map. */
  category(code: number): Mask {
    const coloring = this.coloring.value;
    const onMap = this.onMap.value;
    const codes = coloring.kind === "categories" ? coloring.codes : [];
    return maskOf(this.rows.value, (row) => codes[row] === code && has(onMap, row));
  }

  ask<R extends Request>(request: R): Promise<Result<R["type"]>> {
    return this.backend.ask(request) as Promise<Result<R["type"]>>;
  }

  /** Asks for something on the user's behalf. A refusal shows as an alert, and gives undefined. */
  async command<R extends Request>(request: R): Promise<Result<R["type"]> | undefined> {
    try {
      return await this.ask(request);
    } catch (error) {
      this.alert.value = { text: (error as Error).message };
    }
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
