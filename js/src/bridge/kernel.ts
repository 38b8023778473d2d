import { Store } from "../state/store";
import { type Backend, type Request, TRAIT_NAMES, type Traits } from "../state/wire";
import type { Model } from "./model";
import { pollWhenSilent, reportFrames } from "./stream";

type Incoming = { type: "reply"; id: string; result?: unknown; error?: string } | { type: "alert"; text: string };

const CONNECTION_CHECK_MS = 500;
const ENDINGS = ["restarting", "autorestarting", "dead"];
const GONE = "The kernel is gone. Run the cell again to go on.";
/** These do not depend on a trait that the view may just have set. */
const UNORDERED: readonly Request["type"][] = ["row", "columns", "poll", "pause"];
/** These change what Python can read from the widget. */
const EDITS: readonly Request["type"][] = [
  "search",
  "color",
  "drill_down",
  "back",
  "name_selection",
  "rename_group",
  "remove_group",
  "select_group",
];

function sameBytes(a: DataView, b: DataView): boolean {
  if (a.byteLength !== b.byteLength) return false;
  for (let i = 0; i < a.byteLength; i++) if (a.getUint8(i) !== b.getUint8(i)) return false;
  return true;
}

/** One view's connection to the kernel. */
export class Kernel implements Backend {
  readonly live = true;
  readonly store: Store;
  private readonly view = Math.random().toString(36).slice(2);
  private readonly waiting = new Map<string, { resolve(result: unknown): void; reject(error: Error): void }>();
  private requests = 0;
  private unconfirmed = false;
  private confirmed: Promise<unknown> = Promise.resolve();
  private readonly expectNews: () => void;

  constructor(
    private readonly model: Model,
    host: HTMLElement,
    private readonly lifetime: AbortSignal,
  ) {
    this.store = new Store(this, lifetime);
    this.listen("msg:custom", (message: Incoming) => this.handle(message));
    this.announce();
    for (const name of TRAIT_NAMES) {
      this.pull(name);
      this.listen(`change:${name}`, () => this.pull(name));
    }
    this.watchConnection(host);
    reportFrames(this.store, (report) => this.send({ type: "seen", view: this.view, ...report }));
    this.expectNews = pollWhenSilent(this.store);
  }

  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void {
    this.unconfirmed = true;
    this.transmit(() => {
      this.model.set(name, value);
      this.model.save_changes();
    });
  }

  /**
   * ipywidgets holds back a trait's update while the one before is in flight, and lets messages overtake it. One round
   * trip later it has been sent, so that `explain` is about the new selection and `lens` about the new perplexity.
   */
  async ask(request: Request): Promise<unknown> {
    if (!UNORDERED.includes(request.type)) {
      if (this.unconfirmed) this.confirmed = this.roundTrip({ type: "ping" }).catch(() => {});
      this.unconfirmed = false;
      await this.confirmed;
    }
    const result = await this.roundTrip(request);
    // Only commands have no result, and any of them may set the worker going.
    if (result === null && request.type !== "poll") this.expectNews();
    if (EDITS.includes(request.type)) this.countEdit();
    return result;
  }

  /** marimo runs dependent cells again only when the view sets a trait, and not when it sends a message. */
  private countEdit(): void {
    this.transmit(() => {
      this.model.set("_edits", Number(this.model.get("_edits")) + 1);
      this.model.save_changes();
    });
  }

  private roundTrip(request: Request): Promise<unknown> {
    if (this.store.kernelGone.peek()) return Promise.reject(new Error(GONE));
    return new Promise((resolve, reject) => {
      const id = `${this.view}-${this.requests++}`;
      this.waiting.set(id, { resolve, reject });
      this.send({ ...request, id });
    });
  }

  private handle(message: Incoming): void {
    if (message.type === "alert") {
      this.store.alert.value = { text: message.text };
      return;
    }
    // Every view of the widget hears every reply.
    const asker = this.waiting.get(message.id);
    this.waiting.delete(message.id);
    if (message.error) asker?.reject(new Error(message.error));
    else asker?.resolve(message.result ?? null);
  }

  private pull(name: keyof Traits): void {
    const value = this.model.get(name) as Traits[typeof name] | undefined;
    if (value === undefined) return;
    if (name === "_selection" && sameBytes(value as DataView, this.store.traits._selection.peek())) return;
    this.store.receive(name, value);
  }

  private listen(event: string, listener: (message: never) => void): void {
    this.model.on(event, listener);
    this.lifetime.addEventListener("abort", () => this.model.off(event, listener));
  }

  private send(message: object): void {
    this.transmit(() => this.model.send(message));
  }

  /** A comm whose kernel has been shut down throws when it is used. */
  private transmit(act: () => void): void {
    if (this.store.kernelGone.peek()) return;
    try {
      act();
    } catch {
      this.lose();
    }
  }

  private lose(): void {
    this.store.kernelGone.value = true;
    for (const asker of this.waiting.values()) asker.reject(new Error(GONE));
    this.waiting.clear();
  }

  private announce(): void {
    const say = (type: string) => () => this.send({ type, view: this.view });
    say("attach")();
    this.lifetime.addEventListener("abort", say("detach"));
    addEventListener("pagehide", say("detach"), { signal: this.lifetime });
    addEventListener("pageshow", (event) => event.persisted && say("attach")(), { signal: this.lifetime });
  }

  /**
   * anywidget hides the state of the comm. ipywidgets marks the view's element when the connection drops, but not
   * when the kernel is shut down or crashes, nor when it restarts after the page was reloaded.
   */
  private watchConnection(host: HTMLElement): void {
    const kernel = this.model.widget_manager?.kernel;
    let ended = false;
    const noteEnd = (_sender: unknown, status: string) => (ended ||= ENDINGS.includes(status));
    kernel?.statusChanged?.connect(noteEnd);
    this.lifetime.addEventListener("abort", () => kernel?.statusChanged?.disconnect(noteEnd));
    const check = () => {
      if (ended || kernel?.isDisposed || host.classList.contains("jupyter-widgets-disconnected")) this.lose();
      else this.store.kernelGone.value = false;
    };
    const timer = setInterval(check, CONNECTION_CHECK_MS);
    this.lifetime.addEventListener("abort", () => clearInterval(timer));
    check();
  }
}
