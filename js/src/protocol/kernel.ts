import { Requests, Unanswered } from "../state/requests";
import { Store } from "../state/store";
import { KINDS } from "./generated";
import { listenUntil, type Model, renewStill } from "./model";
import { reportFrames } from "./stream";
import { Sync } from "./sync";
import type { Backend, KernelMessage, Reply, Request, Traits } from "./wire";

interface Asked {
  request: Request;
  sentAt: number;
  /** It is kept until the traits have caught up with it. */
  reply?: Reply;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

const CHECK_MS = 75;
/** An idle kernel that says nothing for this long after a request cannot be reached. */
const OFFLINE_MS = 3000;
const ENDINGS = ["restarting", "autorestarting", "dead"];
/** These change the user's work too, but run without the kernel's lock. */
const SLOW_EDITS = ["set", "search", "select_near_duplicates"];
const GONE = "The kernel is gone. Run the cell again to go on.";
const LOST = "The connection dropped, and your last changes may not have arrived. This is what the kernel has.";

/** One view's connection to the kernel. Requests go as messages, which reach it in order with the user's cells. */
export class Kernel implements Backend {
  readonly live = true;
  readonly requests = new Requests((request) => this.ask(request));
  readonly store: Store;
  private readonly view = Math.random().toString(36).slice(2);
  /** The requests in the order in which they were sent, which is also that of the kernel's answers. */
  private readonly waiting = new Map<string, Asked>();
  private readonly sync: Sync;
  private sent = 0;
  private attached = false;

  constructor(
    private readonly model: Model,
    host: HTMLElement,
    private readonly lifetime: AbortSignal,
  ) {
    this.store = new Store(this, lifetime);
    const { traits } = this.store;
    this.sync = new Sync(traits._revision.peek()[1], {
      ping: () => this.roundTrip({ type: "here", view: this.view }),
      poll: (since) => this.roundTrip({ type: "poll", view: this.view, since }),
    });
    this.listen("change:_revision", () => {
      this.sync.updated(model.get("_revision") as Traits["_revision"], this.waiting.size === 0);
      this.settle();
    });
    this.listen("msg:custom", (message: KernelMessage) => this.handle(message));
    this.announce(host);
    this.watchConnection(host);
    reportFrames(this.store, (lag) => this.attached && this.send({ type: "seen", view: this.view, lag }));
  }

  follow(name: string, changed: (value: unknown) => void): unknown {
    this.listen(`change:${name}`, () => changed(this.model.get(name)));
    return this.model.get(name);
  }

  private async ask(request: Request): Promise<unknown> {
    // Without a kernel these wishes are all there is, and so they stay: the map can still be read and restyled.
    if (this.store.kernelGone.peek() && ["set", "select"].includes(request.type)) return new Promise(() => {});
    const result = await this.roundTrip(request);
    if (KINDS[request.type] !== "query") this.sync.expectNews();
    if (KINDS[request.type] === "edit" || SLOW_EDITS.includes(request.type)) this.countEdit();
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
    if (this.store.kernelGone.peek()) return Promise.reject(new Unanswered(GONE));
    return new Promise((resolve, reject) => {
      const id = `${this.view}-${this.sent++}`;
      this.waiting.set(id, { request, sentAt: performance.now(), resolve, reject });
      this.transmit(() => this.model.send({ ...request, id }));
    });
  }

  private handle(message: KernelMessage): void {
    switch (message.type) {
      case "reply":
        this.take(message);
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
  private take(reply: Reply): void {
    this.sync.heardOf(reply.revision);
    const asked = this.waiting.get(reply.id);
    if (!asked) return;
    asked.reply = reply;
    if (asked.request.type === "here") this.giveUpOnThoseBefore(reply.id);
    this.settle();
  }

  /** The kernel has answered a ping, so whatever was sent before it and has no answer was lost on the way. */
  private giveUpOnThoseBefore(ping: string): void {
    for (const [id, { request, reply, resolve, reject }] of [...this.waiting]) {
      if (id === ping) return;
      if (reply) continue;
      this.waiting.delete(id);
      if (KINDS[request.type] === "query") this.roundTrip(request).then(resolve, reject);
      else reject(new Unanswered(LOST));
    }
  }

  /** A command ends only once its effect is in the traits, or the old state would flash up in between. */
  private settle(): void {
    for (const [id, { request, reply, resolve, reject }] of this.waiting) {
      const hasEffect = KINDS[request.type] !== "query" && request.type !== "here" && request.type !== "poll";
      if (!reply || (hasEffect && !this.sync.has(reply.revision))) continue;
      this.waiting.delete(id);
      if ("error" in reply) reject(new Error(reply.error || "The kernel failed, and gave no reason."));
      else resolve(reply.result ?? null);
    }
  }

  private listen(event: string, listener: (message: never) => void): void {
    this.model.on(event, listener);
    this.lifetime.addEventListener("abort", () => this.model.off(event, listener));
  }

  private send(message: Request): void {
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
    for (const { reject } of this.waiting.values()) reject(new Unanswered(GONE));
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
    const timer = setInterval(check, CHECK_MS);
    this.lifetime.addEventListener("abort", () => clearInterval(timer));
    check();
  }

  /** anywidget hides the state of the comm, so this reads the host's kernel and the mark that ipywidgets leaves. */
  private watchConnection(host: HTMLElement): void {
    const { store, sync } = this;
    const kernel = this.model.widget_manager?.kernel;
    let ended = false;
    listenUntil(this.lifetime, kernel?.statusChanged, (status) => (ended ||= ENDINGS.includes(status)));
    listenUntil(this.lifetime, kernel?.connectionStatusChanged, (status) => status === "connected" && sync.doubt());
    // A view at rest sends nothing, or its kernel would never be idle. So it checks when the user turns to it.
    host.addEventListener("pointerenter", () => sync.doubtIfQuiet(), { signal: this.lifetime });
    store.on([store.ui.visible], () => store.ui.visible.value && sync.doubtIfQuiet());
    this.checkRegularly(() => {
      const cutOff = (kernel?.connectionStatus ?? "connected") !== "connected";
      const marked = host.classList.contains("jupyter-widgets-disconnected") && !cutOff;
      if (ended || kernel?.isDisposed || marked) return this.lose();
      store.kernelGone.value = false;
      const waitingSince = [...this.waiting.values()].find(({ reply }) => !reply)?.sentAt;
      store.offline.value = cutOff || (kernel?.status === "idle" && sync.silence(waitingSince) > OFFLINE_MS);
      if (cutOff || !this.attached || !store.connected.peek()) return;
      sync.check(waitingSince, store.atWork.peek() && store.ui.visible.peek(), kernel?.status === "busy");
    });
  }
}
