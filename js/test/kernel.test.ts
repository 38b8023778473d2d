import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Kernel } from "../src/protocol/kernel";
import { random } from "./support";

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "performance"] });
  vi.stubGlobal("addEventListener", () => {});
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

type Message = Record<string, unknown>;

/** A view, and a kernel of a few numbers at the other end of a wire that loses what `loses` says. */
function connect() {
  const listeners = new Map<string, ((message?: Message) => void)[]>();
  const emit = (event: string, message?: Message) => listeners.get(event)?.map((listener) => listener(message));
  const wire = { loses: () => false, sent: [] as Message[], status: "idle", emit };
  const truth: Message = { a: 0, b: 0 };
  const shown: Message = { ...truth, _revision: [0, 0] };
  const changedIn: Record<string, number> = {};
  let revision = 0;
  const carry = (deliver: () => void) => wire.loses() || setTimeout(deliver, 5);

  function publish(since: number): void {
    const changed = Object.entries(truth).filter(([name]) => changedIn[name] > since);
    const update = { ...Object.fromEntries(changed), _revision: [since, ++revision] };
    carry(() => Object.keys(Object.assign(shown, update)).map((name) => name in update && emit(`change:${name}`)));
  }

  function change(name: string, value: unknown): void {
    [truth[name], changedIn[name]] = [value, revision + 1];
    publish(revision);
  }

  function receive({ type, id, name, value, since }: Message): void {
    if (type === "set") change(name as string, value);
    if (type === "poll") publish(since as number);
    const reply = { type: "reply", id, revision, ...(type === "pause" ? { error: "" } : { result: type }) };
    if (id) carry(() => emit("msg:custom", reply));
  }

  const model = {
    widget_manager: { kernel: wire },
    get: (name: string) => shown[name],
    set() {},
    save_changes() {},
    off() {},
    on: (event: string, listener: never) => listeners.set(event, [...(listeners.get(event) ?? []), listener]),
    send: (message: Message) => wire.sent.push(message) && carry(() => receive(message)),
  };
  const host = Object.assign(new EventTarget(), { classList: { contains: () => false } }) as unknown as HTMLElement;
  const { store } = new Kernel(model as never, host, new AbortController().signal);
  const seen = () => ({ a: store.wanted("a").value, b: store.wanted("b").value });
  seen();
  return { store, wire, truth, change, seen, host };
}

test("the view agrees with the kernel after any losses in either direction", async () => {
  for (let seed = 1; seed <= 40; seed++) {
    const { store, wire, truth, change, seen, host } = connect();
    const next = random(seed);
    wire.loses = () => next() < 0.4;
    for (let step = 1; step <= 20; step++) {
      const name = next() < 0.5 ? "a" : "b";
      if (next() < 0.5) store.set(name, step);
      else change(name, -step);
      await vi.advanceTimersByTimeAsync(900 * next());
    }
    wire.loses = () => false;
    await vi.advanceTimersByTimeAsync(8000);
    host.dispatchEvent(new Event("pointerenter"));
    await vi.advanceTimersByTimeAsync(500);
    expect([seen(), store.requests.pending.value, store.offline.value]).toEqual([truth, [], false]);
    vi.clearAllTimers();
  }
});

test("silence from an idle kernel is offline, a lost command is dropped with a word, and a lost question is asked again", async () => {
  const { store, wire, seen } = connect();
  wire.loses = () => true;
  wire.status = "busy";
  store.set("a", 1);
  const answer = store.ask({ type: "preview" });
  await vi.advanceTimersByTimeAsync(5000);
  expect([store.offline.value, seen().a]).toEqual([false, 1]);
  wire.status = "idle";
  await vi.advanceTimersByTimeAsync(100);
  expect(store.offline.value).toBe(true);
  wire.loses = () => false;
  await vi.advanceTimersByTimeAsync(2000);
  expect([store.offline.value, seen().a, await answer]).toEqual([false, 0, "preview"]);
  expect(store.alert.value?.text).toMatch("connection dropped");
});

test("the view answers a roll call, and takes an error without text for an error", async () => {
  const { store, wire } = connect();
  wire.emit("msg:custom", { type: "roll_call" });
  expect(wire.sent[1]).toEqual({ type: "here", view: wire.sent[0].view });
  const refused = expect(store.ask({ type: "pause" })).rejects.toThrow("no reason");
  await vi.advanceTimersByTimeAsync(20);
  await refused;
});
