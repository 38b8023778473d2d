import { computed, effect, type ReadonlySignal, type Signal, signal, untracked } from "@preact/signals-core";
import { type Backend, BLANK_TRAITS, type Request, type Result, type Traits } from "../protocol/wire";
import type { Requests } from "./requests";
import { newestOnly } from "./timing";

export type Answer<Value> = { value: Value; error?: undefined } | { value?: undefined; error: string } | null;
type TraitValue<Name> = Name extends keyof Traits ? Traits[Name] : unknown;
type TraitSignals = { [Name in keyof Traits]: Signal<Traits[Name]> };

/** A view's dealings with its backend, for as long as it lives. It knows nothing of maps. */
export class Session {
  /** The facts: what the kernel last said. Only the backend writes to them. */
  readonly traits: TraitSignals;
  /** The wishes: what the user has asked for since. */
  readonly requests: Requests;
  readonly alert: Requests["alert"];
  private readonly wishes = new Map<string, ReadonlySignal<unknown>>();
  private readonly followed = new Map<string, Signal<unknown>>();

  private readonly watchers: (() => void)[] = [];

  readonly kernelGone = signal(false);
  /** The kernel cannot be reached for now. Requests wait until it can. */
  readonly offline = signal(false);

  constructor(
    readonly backend: Backend,
    readonly lifetime: AbortSignal,
  ) {
    lifetime.addEventListener("abort", () => {
      for (const stop of this.watchers) stop();
    });
    this.requests = backend.requests;
    this.alert = backend.requests.alert;
    this.traits = Object.fromEntries(
      Object.entries(BLANK_TRAITS).map(([name, blank]) => [name, this.trait(name, blank)]),
    ) as TraitSignals;
    this.on([this.traits._scene, this.traits._selection, this.traits._colors], () => {
      if (this.alert.value?.refusal) this.alert.value = null;
    });
  }

  /** Runs `react` now, and again whenever a signal that it read changes, for as long as the view lives. */
  watch(react: () => unknown): void {
    this.watchers.push(effect(() => void react()));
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
