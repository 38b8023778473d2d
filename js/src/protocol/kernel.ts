import type { Gesture } from "../state/mask";
import { Store } from "../state/store";
import { Changes, changeRequest } from "./changes";
import { listenUntil, type MimeBundle, type Model, renewStill, traitsApplied } from "./model";
import { pollWhenSilent, reportFrames } from "./stream";
import type { Backend, Request } from "./wire";

type Reply = { type: "reply"; id: string; result?: unknown; error?: string };
type Incoming = Reply | { type: "alert"; text: string } | { type: "roll_call" } | { type: "still"; data: MimeBundle };

const CONNECTION_CHECK_MS = 500;
const ENDINGS = ["restarting", "autorestarting", "dead"];
const GONE = "The kernel is gone. Run the cell again to go on.";
/** These change what Python can read from the widget. */
const EDITS: readonly Request["type"][] = [
  "search",
  "color",
  "swatch",
  "drill_down",
  "back",
  "name_selection",
  "rename_group",
  "remove_group",
  "select_group",
  "select_doubtful",
  "keep_clusters",
  "use_feature",
  "default_features",
  "take_advice",
  "undo",
  "redo",
  "adopt",
];

/** One view's connection to the kernel. */
export class Kernel implements Backend {
  readonly live = true;
  readonly store: Store;
  private readonly view = Math.random().toString(36).slice(2);
  private readonly waiting = new Map<string, { resolve(result: unknown): void; reject(error: Error): void }>();
  private requests = 0;
  private attached = false;
  private readonly followers = new Map<string, (value: unknown) => void>();
  private readonly changes = new Changes(
    (request) => this.sendChange(request),
    // Without a kernel the view's own value is the only one.
    (name) => this.store.kernelGone.peek() || this.takeFromKernel(name),
  );
  private readonly expectNews: () => void;

  constructor(
    private readonly model: Model,
    host: HTMLElement,
    private readonly lifetime: AbortSignal,
  ) {
    this.store = new Store(this, lifetime);
    this.listen("msg:custom", (message: Incoming) => this.handle(message));
    this.announce(host);
    this.watchConnection(host);
    reportFrames(this.store, (report) => this.attached && this.send({ type: "seen", view: this.view, ...report }));
    this.expectNews = pollWhenSilent(this.store);
    this.store.on([this.store.scrubbing], () => this.changes.flush());
  }

  follow(name: string, changed: (value: unknown) => void): unknown {
    this.followers.set(name, changed);
    this.listen(`change:${name}`, () => this.changes.underWay(name) || this.takeFromKernel(name));
    return this.model.get(name);
  }

  set(name: string, value: unknown, gesture?: Gesture): void {
    this.changes.add(name, changeRequest(name, value, gesture), this.store.scrubbing.peek() && !gesture);
  }

  /** The changes go first, so that `lens` is about the perplexity that the slider shows. */
  async ask(request: Request): Promise<unknown> {
    if (request.type !== "poll") this.changes.flush();
    const result = await this.roundTrip(request);
    // A reply without a result is to a command, and any command may have started the run.
    if (result === null && request.type !== "poll") this.expectNews();
    if (EDITS.includes(request.type)) this.countEdit();
    return result;
  }

  private async sendChange(request: Request): Promise<void> {
    try {
      await this.roundTrip(request);
      this.countEdit();
      await traitsApplied();
    } catch (error) {
      if (!this.store.kernelGone.peek()) this.store.alert.value = { text: (error as Error).message };
    }
  }

  private takeFromKernel(name: string): void {
    this.followers.get(name)?.(this.model.get(name));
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
      this.send({ ...request, id, ...(request.type === "poll" && { view: this.view }) });
    });
  }

  private handle(message: Incoming): void {
    switch (message.type) {
      case "reply":
        this.settle(message);
        break;
      case "alert":
        this.store.alert.value = { text: message.text };
        break;
      case "roll_call":
        if (this.attached) this.send({ type: "here", view: this.view });
        break;
      case "still":
        renewStill(this.model.widget_manager?.context, this.store.traits._scene.peek().id, message.data);
    }
  }

  /** Every view of the widget hears every reply. */
  private settle(reply: Reply): void {
    const asker = this.waiting.get(reply.id);
    this.waiting.delete(reply.id);
    if ("error" in reply) asker?.reject(new Error(reply.error || "The kernel failed, and gave no reason."));
    else asker?.resolve(reply.result ?? null);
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

  private announce(host: HTMLElement): void {
    const say = (attached: boolean) => () => {
      this.attached = attached;
      this.send({ type: attached ? "attach" : "detach", view: this.view });
    };
    const [attach, detach] = [say(true), say(false)];
    attach();
    this.lifetime.addEventListener("abort", detach);
    // A notebook's tab that closes drops its connection to the kernel before the view hears of its own end.
    listenUntil(this.lifetime, this.model.widget_manager?.context?.sessionContext?.disposed, detach);
    addEventListener("pagehide", detach, { signal: this.lifetime });
    addEventListener("pageshow", (event) => event.persisted && attach(), { signal: this.lifetime });
    // VS Code takes a cleared output out of the page, and never ends its view.
    let wasInPage = host.isConnected;
    this.checkRegularly(() => {
      if (host.isConnected === wasInPage) return;
      wasInPage = host.isConnected;
      if (wasInPage !== this.attached) say(wasInPage)();
    });
  }

  private checkRegularly(check: () => void): void {
    const timer = setInterval(check, CONNECTION_CHECK_MS);
    this.lifetime.addEventListener("abort", () => clearInterval(timer));
    check();
  }

  /**
   * anywidget hides the state of the comm. ipywidgets marks the view's element when the connection drops, but not
   * when the kernel is shut down or crashes, nor when it restarts after the page was reloaded.
   */
  private watchConnection(host: HTMLElement): void {
    const kernel = this.model.widget_manager?.kernel;
    let ended = false;
    listenUntil(this.lifetime, kernel?.statusChanged, (status) => (ended ||= ENDINGS.includes(status)));
    this.checkRegularly(() => {
      if (ended || kernel?.isDisposed || host.classList.contains("jupyter-widgets-disconnected")) this.lose();
      else this.store.kernelGone.value = false;
    });
  }
}
