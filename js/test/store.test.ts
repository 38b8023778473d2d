import { afterEach, expect, test, vi } from "vitest";
import { keyName } from "../src/controls/platform";
import { belongsToHost } from "../src/map/interact/keys";
import { renewStill } from "../src/protocol/model";
import { Page, type Snapshot } from "../src/protocol/page";
import { BLANK_TRAITS, type Request, type Scene } from "../src/protocol/wire";
import { firstRows } from "../src/state/mask";
import { Requests } from "../src/state/requests";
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
  const asked: { request: Request; answer(value: unknown): void; refuse(error: Error): void }[] = [];
  const requests = new Requests((request) => new Promise((answer, refuse) => asked.push({ request, answer, refuse })));
  const follow = (name: string) => ({ _scene: SCENE, method: "new", ...traits })[name];
  return { asked, store: new Store({ live: true, follow, requests }, new AbortController().signal) };
}

test("the lens has one request in flight, asks again for the newest state, and drops an answer about another row", async () => {
  const { store, asked } = storeWith();
  store.traits._selection.value = misaligned(Uint8Array.of(1 << 2));
  await turn();
  for (const value of [5, 6, 7]) store.trait("knob").value = value;
  asked[0].answer("narrow");
  await turn();
  expect(store.lens.value?.value).toBe("narrow");
  store.traits._selection.value = misaligned(Uint8Array.of(1 << 3));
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
  expect(store.requests.late.value).toEqual([]);
  await vi.runAllTimersAsync();
  expect(store.requests.late.value).toHaveLength(3);
  for (const { answer } of asked) answer(null);
  await vi.runAllTimersAsync();
  expect(store.requests.late.value).toEqual([]);
});

test("a command that comes again after another command or a change is no repeat", () => {
  const { store, asked } = storeWith();
  for (const type of ["pause", "resume", "pause"] as const) store.command({ type });
  store.set("knob", true);
  store.command({ type: "pause" });
  expect(asked.map(({ request }) => request.type)).toEqual(["pause", "resume", "pause", "set", "pause"]);
});

test("only the values in the middle of a drag wait for an answer, and a control shows the newest meanwhile", async () => {
  const { store, asked } = storeWith({ knob: 0 });
  const sent = () => asked.map(({ request }) => "value" in request && request.value);
  store.requests.scrub(true);
  for (const value of [1, 2, 3]) store.set("knob", value);
  expect([sent(), store.wanted("knob").value, store.trait("knob").value]).toEqual([[1], 3, 0]);
  asked[0].answer(null);
  await turn();
  store.set("knob", 4);
  store.requests.scrub(false);
  for (const value of ["a", "b"]) store.set("other", value);
  expect(sent()).toEqual([1, 3, 4, "a", "b"]);
});

test("a wish never changes the facts, and one that is refused goes with a word that lasts until they change", async () => {
  const { store, asked } = storeWith({ _selection: misaligned(Uint8Array.of(1)) });
  store.set("method", "other");
  store.select(Uint8Array.of(2), "add");
  expect([store.method.value.key, store.wanted("method").value, store.selected.value]).toEqual(["new", "other", 2]);
  for (const { refuse } of asked) refuse(new Error("No."));
  await turn();
  expect([store.wanted("method").value, store.selected.value, store.alert.value?.text]).toEqual(["new", 1, "No."]);
  store.traits._scene.value = { ...SCENE };
  expect(store.alert.value).toBeNull();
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
  const snapshot: Snapshot = {
    title: null,
    method: "PCA",
    given: false,
    parameters: [],
    features: 2,
    look: { point_size: null, opacity: null, height: 520, names: null, pictures: null },
    frame: { base64: "" },
    selection: { base64: "AA==" },
    colorings: [{ kind: "none", palette: ["#000000"] }],
    first: 0,
    rows: 4,
    numbers: null,
    labels: ["red ant", "bee", "red cat", "dog"],
    fields: [],
    images: null,
    profile: null,
  };
  const { store } = new Page(snapshot, new AbortController().signal);
  const after = async (request: Request) => {
    await store.command(request);
    return firstRows(store.selection.value, 9);
  };
  expect(await after({ type: "search", text: "bee" })).toEqual([1]);
  expect(await after({ type: "search", text: "R" })).toEqual([0, 2]);
  expect(await after({ type: "search", text: "emu" })).toEqual([0, 2]);
  expect((await store.command({ type: "search", text: "legs > 4" }))?.problem).toMatch("words only");
  expect(await after({ type: "undo" })).toEqual([1]);
  expect(await after({ type: "redo" })).toEqual([0, 2]);
  expect(store.traits._scene.value.history).toEqual({ undo: "the selection", redo: null });
  await after({ type: "undo" });
  for (const text of ["d", "c", "ca"]) await after({ type: "search", text, gesture: "typing" });
  expect(await after({ type: "search", text: "car", gesture: "typing" })).toEqual([1]);
  expect(await after({ type: "redo" })).toEqual([0, 2]);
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

test("a letter of another script goes by its place on the keyboard, and a Latin one by its name", () => {
  const named = (key: string, code: string) => keyName({ key, code, altKey: false });
  expect(["я", "ζ", "ז", "ผ"].map((key) => named(key, "KeyZ"))).toEqual(["z", "z", "z", "z"]);
  expect([named("z", "KeyY"), named("é", "KeyW"), named("ж", "Semicolon")]).toEqual(["z", "é", "ж"]);
});
