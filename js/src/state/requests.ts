import { batch, signal } from "@preact/signals-core";
import type { Request, Result } from "../protocol/wire";
import { LATE_MS } from "./timing";

type SetRequest = Extract<Request, { type: "set" }>;

/** A `refusal` is about the state that it was given in, and goes when that changes. */
export type Alert = { text: string; refusal?: boolean };

/** These are sent even straight after an identical one that is unanswered, since each one counts. */
const REPEATABLE: readonly Request["type"][] = ["set", "select", "step", "undo", "redo", "search"];

/**
 * The user's wishes: all that they have asked for and that is not answered yet. What the kernel has said lives in
 * the store's traits, and nothing here writes to those. So a wish that is refused or lost simply goes.
 */
export class Requests {
  /** The unanswered commands, oldest first. */
  readonly pending = signal<readonly Request[]>([]);
  /** Those of them that have waited long enough to say so. */
  readonly late = signal<readonly Request[]>([]);
  readonly alert = signal<Alert | null>(null);
  /** Values from the middle of a drag. Each waits for the one before it, and gives way to a newer one. */
  private readonly held = signal<readonly SetRequest[]>([]);
  private scrubbing = false;

  /** `send` settles once the traits show the request's effect. */
  constructor(private readonly send: (request: Request) => Promise<unknown>) {}

  /** The newest unanswered value for a trait, if there is one. */
  wish(name: string): SetRequest | undefined {
    return [...this.pending.value, ...this.held.value].findLast((request) => sets(request, name));
  }

  set(name: string, value: unknown): void {
    const passing = this.scrubbing && this.pending.peek().some((request) => sets(request, name));
    batch(() => {
      this.held.value = [...this.held.peek().filter((other) => other.name !== name), { type: "set", name, value }];
      if (!passing) this.flush();
    });
  }

  /** Told whether a slider is held, so that more values will follow. */
  scrub(scrubbing: boolean): void {
    this.scrubbing = scrubbing;
    this.flush();
  }

  /** Asks without showing that it waits. Held values go first, so that the answer is about what the sliders show. */
  ask<R extends Request>(request: R): Promise<Result<R["type"]>> {
    this.flush();
    return this.send(request) as Promise<Result<R["type"]>>;
  }

  /**
   * Asks on the user's behalf. A refusal shows as an alert, and gives undefined. So does a repeat straight after the
   * first, while that is unanswered, but with no alert.
   */
  async command<R extends Request>(request: R): Promise<Result<R["type"]> | undefined> {
    this.flush();
    const isRepeat = () => JSON.stringify(request) === JSON.stringify(this.pending.peek().at(-1));
    if (REPEATABLE.includes(request.type) || !isRepeat()) return (await this.track(request)) as Result<R["type"]>;
  }

  private flush(): void {
    const held = this.held.peek();
    if (held.length === 0) return;
    batch(() => {
      this.held.value = [];
      for (const request of held) this.track(request);
    });
  }

  private async track(request: Request): Promise<unknown> {
    const timer = setTimeout(() => (this.late.value = [...this.late.peek(), request]), LATE_MS);
    try {
      return await batch(() => {
        this.alert.value = null;
        this.pending.value = [...this.pending.peek(), request];
        return this.send(request);
      });
    } catch (error) {
      this.alert.value = { text: (error as Error).message, refusal: !(error instanceof Unanswered) };
    } finally {
      clearTimeout(timer);
      batch(() => {
        for (const list of [this.pending, this.late]) list.value = list.peek().filter((other) => other !== request);
        if (request.type === "set") this.flush();
      });
    }
  }
}

/** No answer will come, so the request may or may not have been carried out. */
export class Unanswered extends Error {}

function sets(request: Request, name: string): request is SetRequest {
  return request.type === "set" && request.name === name;
}

/** All that is selected under one such name is one step of Undo. */
export function newGesture(): string {
  return Math.random().toString(36).slice(2);
}
