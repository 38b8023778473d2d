import { afterEach, expect, test, vi } from "vitest";
import { belongsToHost } from "../src/map/interact/keys";
import { Changes, changeRequest } from "../src/protocol/changes";
import { Kernel } from "../src/protocol/kernel";
import { renewStill } from "../src/protocol/model";
import { Page } from "../src/protocol/page";
import { BLANK_TRAITS, type Request, type Scene } from "../src/protocol/wire";
import { firstRows } from "../src/state/mask";
import { Store } from "../src/state/store";
import { misaligned } from "./support";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const SCENE: Scene = {
  ...BLANK_TRAITS._scene,
  rows: 4,
  methods: [{ key: "new", label: "New", loss: "loss", lens: true, runs: true, given: false }],
  controls: [{ name: "knob", label: "Knob", methods: ["new"], place: "bar", kind: "flag" }],
};
const turn = () => new Promise((resolve) => setTimeout(resolve));

function storeWith(traits: Record<string, unknown> = {}) {
  const asked: { request: Request; answer(value: unknown): void }[] = [];
  const ask = (request: Request) => new Promise((answer) => asked.push({ request, answer }));
  const follow = (name: string) => ({ _scene: SCENE, method: "new", ...traits })[name];
  return { asked, store: new Store({ live: true, follow, set() {}, ask }, new AbortController().signal) };
}

test("the lens has one request in flight, asks again for the newest state, and drops an answer about another row", async () => {
  const { store, asked } = storeWith();
  store.select(Uint8Array.of(1 << 2));
  await turn();
  for (const value of [5, 6, 7]) store.set("knob", value);
  asked[0].answer("narrow");
  await turn();
  expect(store.lens.value?.value).toBe("narrow");
  store.select(Uint8Array.of(1 << 3));
  asked[1].answer("about row 2");
  await turn();
  expect(store.lens.value).toBeNull();
  expect(asked.map(({ request }) => request)).toEqual([2, 2, 3].map((row) => ({ type: "lens", row })));
});

test("selected rows that are off the map are counted apart, and a gesture that adds leaves them selected", () => {
  const xy = Float32Array.of(0, 0, NaN, NaN, 1, 1, NaN, NaN);
  const _frame = misaligned(Uint32Array.of(1, 1, 4, 4), Float32Array.of(0, 0, 1, 1), Float64Array.of(0), xy);
  const { store } = storeWith({ _frame, _selection: misaligned(Uint8Array.of(0b1011)) });
  expect([store.selected.value, store.selectedOffMap.value]).toEqual([1, 2]);
  store.select(
    store.rowsWhere(() => true),
    "add",
  );
  expect([firstRows(store.selection.value, 9), store.selectedOffMap.value]).toEqual([[0, 2], 2]);
});

test("a map that arrives after its selection is no change of the selection", () => {
  const frame = (mapId: number, ...xy: number[]) =>
    misaligned(Uint32Array.of(1, mapId, 4, 4), Float32Array.of(0, 0, 1, 1), Float64Array.of(0), Float32Array.from(xy));
  const _selection = misaligned(Uint8Array.of(0b101));
  const { store } = storeWith({ _frame: frame(1, 0, 0, NaN, NaN, 1, 1, NaN, NaN), _selection });
  const heard: number[][] = [];
  store.on([store.selection], () => heard.push(firstRows(store.selection.value, 9)));
  store.traits._frame.value = frame(2, 0, 0, 0, 1, 1, 1, 1, 0);
  store.traits._frame.value = frame(3, 0, 0, 0, 1, NaN, NaN, 1, 0);
  expect(heard).toEqual([[0, 2], [0]]);
});

test("a late command shows as awaited, and only a repeatable one is sent again meanwhile", async () => {
  vi.useFakeTimers();
  const { store, asked } = storeWith();
  for (const type of ["drill_down", "drill_down", "step", "step"] as const) store.command({ type });
  expect(asked.map(({ request }) => request.type)).toEqual(["drill_down", "step", "step"]);
  expect(store.awaited.value).toEqual([]);
  await vi.runAllTimersAsync();
  expect(store.awaited.value).toHaveLength(3);
  for (const { answer } of asked) answer(null);
  await vi.runAllTimersAsync();
  expect(store.awaited.value).toEqual([]);
});

test("a command that comes again after another command or a change is no repeat", () => {
  const { store, asked } = storeWith();
  for (const type of ["pause", "resume", "pause"] as const) store.command({ type });
  store.set("knob", true);
  store.command({ type: "pause" });
  expect(asked.map(({ request }) => request.type)).toEqual(["pause", "resume", "pause", "pause"]);
});

test("only passing values wait for an answer, and a trait is settled once its last change is answered", async () => {
  const [sent, answers, settled]: [unknown[], (() => void)[], string[]] = [[], [], []];
  const send = (change: Request) => {
    sent.push("value" in change && change.value);
    return new Promise<void>((answer) => answers.push(answer));
  };
  const changes = new Changes(send, (name) => settled.push(name));
  const add = (name: string, value: unknown, passing: boolean) =>
    changes.add(name, changeRequest(name, value), passing);
  for (const value of [1, 2, 3]) add("knob", value, true);
  expect(sent).toEqual([1]);
  answers[0]();
  await turn();
  add("knob", 4, true);
  add("other", "a", false);
  add("other", "b", false);
  expect(sent).toEqual([1, 3, 4, "a", "b"]);
  for (const answer of answers.slice(0, -1)) answer();
  await turn();
  expect([settled, changes.underWay("knob"), changes.underWay("other")]).toEqual([["knob"], false, true]);
});

test("bytes go as base64, and only those of their own window", () => {
  const bytes = new DataView(Uint8Array.of(9, 0, 255, 128, 9).buffer, 1, 3);
  expect(changeRequest("_selection", bytes)).toEqual({ type: "set", name: "_selection", base64: "AP+A" });
  const gesture = { picked: Uint8Array.of(255), how: "add" } as const;
  expect(changeRequest("_selection", bytes, gesture)).toEqual({ type: "select", base64: "/w==", how: "add" });
});

test("the view answers a roll call, and takes an error without text for an error", async () => {
  vi.stubGlobal("addEventListener", () => {});
  const sent: Record<string, unknown>[] = [];
  const listeners = new Map<string, (message: never) => void>();
  const model = {
    get() {},
    set() {},
    save_changes() {},
    off() {},
    on: (event: string, listener: (message: never) => void) => listeners.set(event, listener),
    send: (message: object) => sent.push({ ...message }),
  };
  const life = new AbortController();
  const kernel = new Kernel(model, { classList: { contains: () => false } } as unknown as HTMLElement, life.signal);
  const hear = (message: object) => listeners.get("msg:custom")?.(message as never);
  hear({ type: "roll_call" });
  expect(sent[1]).toEqual({ type: "here", view: sent[0].view });
  const answer = kernel.ask({ type: "pause" });
  hear({ type: "reply", id: sent[2].id, error: "" });
  await expect(answer).rejects.toThrow("no reason");
  life.abort();
});

test("only this widget's stored picture is renewed, and only if it differs", () => {
  const picture = (id: string, source: string) => ({ "text/html": `<img class="ew-still-${id}" src="${source}">` });
  const stored = [{}, picture("ab", "old"), picture("a", "old"), picture("a", "new")];
  const get = (index: number) => ({ data: stored[index], toJSON: () => ({ output_type: "display_data" }) });
  const outputs = { length: stored.length, get, set: vi.fn() };
  renewStill({ model: { cells: [{}, { outputs }] } }, "a", picture("a", "new"));
  expect(outputs.set.mock.calls).toEqual([[2, { output_type: "display_data", data: picture("a", "new") }]]);
});

test("a stand-alone page keeps its selection through a search with no match, and can undo and redo", async () => {
  const snapshot = {
    traits: { _scene: SCENE },
    labels: ["ant", "bee", "cat", "dog"],
    fields: [],
    images: null,
    title: null,
    colorings: [],
  };
  const { store } = new Page(snapshot, new AbortController().signal);
  const after = async (request: Request) => {
    await store.command(request);
    return firstRows(store.selection.value, 9);
  };
  expect(await after({ type: "search", text: "bee" })).toEqual([1]);
  expect(await after({ type: "search", text: "T" })).toEqual([0, 2]);
  expect(await after({ type: "search", text: "emu" })).toEqual([0, 2]);
  expect(await after({ type: "undo" })).toEqual([1]);
  expect(await after({ type: "redo" })).toEqual([0, 2]);
  expect(store.traits._scene.value.history).toEqual({ undo: "the selection", redo: null });
});

test("the host gets the keys that save and run, and none that edit cells", () => {
  const goesToHost = (keys: string) => {
    const [key, ...held] = keys.split("+").reverse();
    const [ctrlKey, metaKey, altKey, shiftKey] = ["Ctrl", "Meta", "Alt", "Shift"].map((name) => held.includes(name));
    return belongsToHost({ key, code: "", ctrlKey, metaKey, altKey, shiftKey });
  };
  const hosts = ["Ctrl+s", "Meta+s", "Shift+Enter", "Ctrl+Enter", "Alt+Enter", "Ctrl+Shift+C", "F11"];
  const views = ["x", "Enter", "Shift+M", "Meta+z", "Ctrl+Shift+M", "Ctrl+Backspace", "Ctrl+Shift+ArrowUp", "Escape"];
  expect([...hosts, ...views].filter(goesToHost)).toEqual(hosts);
});
