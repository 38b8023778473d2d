import { afterEach, describe, expect, test, vi } from "vitest";
import { type Categories, categoryCounts, type Ramp, readColoring, rowColors } from "../src/state/coloring";
import { formatNumber, formatOnRamp } from "../src/state/format";
import { readFrame } from "../src/state/frame";
import { legendEntries } from "../src/state/legend";
import { combined, count, firstRows, maskOf } from "../src/state/mask";
import { Motion } from "../src/state/motion";
import { throttled } from "../src/state/timing";
import { boxText, readTyped } from "../src/state/typed";
import { frameOf, misaligned } from "./support";

afterEach(() => vi.useRealTimers());

describe("frames", () => {
  const header = (width: number) => [Uint32Array.of(7, 3, 2, width), Float32Array.of(-1, 0, 1, 4), Float64Array.of(99)];

  test("there is none before the first picture", () => {
    expect(readFrame(misaligned())).toBeNull();
  });

  test("a full frame is read as it is", () => {
    const xy = Float32Array.of(0.1, 4, NaN, NaN);
    const frame = readFrame(misaligned(...header(4), xy));
    expect(frame).toEqual({ sequence: 7, mapId: 3, rows: 2, bounds: [-1, 0, 1, 4], sentAt: 99, xy });
  });

  test("a packed frame spans its bounds", () => {
    const frame = readFrame(misaligned(...header(2), Uint16Array.of(32767, 65534, 65535, 65535)));
    expect(frame?.xy).toEqual(Float32Array.of(0, 4, NaN, NaN));
  });
});

test("masks put row i in bit i & 7 of byte i >> 3, and combine as sets", () => {
  const of = (...rows: number[]) => maskOf(11, (row) => rows.includes(row));
  expect([...of(0, 3, 10)]).toEqual([9, 4]);
  expect(count(of(0, 3, 10))).toBe(3);
  expect(firstRows(combined(of(1, 9), of(9, 10), "add"), 9)).toEqual([1, 9, 10]);
  expect(firstRows(combined(of(1, 9), of(9, 10), "subtract"), 9)).toEqual([1]);
  expect(firstRows(combined(new Uint8Array(), of(9), "add"), 9)).toEqual([9]);
});

describe("colours", () => {
  const common = { name: "x", missing: "#808080" };
  const ramp = (kind: Ramp["kind"], domain: Ramp["domain"], ...values: number[]) =>
    readColoring({
      ...common,
      kind,
      domain,
      palette: ["#000000", "#ff0000", "#ff00fe"],
      values: misaligned(Float64Array.from(values)),
    }) as Ramp;

  test("a ramp interpolates, clamps, and greys what is missing", () => {
    const colors = rowColors(ramp("numbers", [0, 4], -9, 2, 3, Infinity, NaN), 5);
    expect([...colors]).toEqual([0, 0xff0000, 0xff007f, 0xff00fe, 0x808080]);
  });

  test("the legend counts the map's rows that the bar cannot show", () => {
    const entries = (coloring: Ramp) =>
      legendEntries(coloring, Uint8Array.of(0b1111110)).map(({ label, count }) => `${label}: ${count}`);
    const fares = ramp("numbers", [5, 147], 999, 0, 5, 147, 512, Infinity, NaN);
    expect(entries(fares)).toEqual(["below 5: 1", "above 147: 2", "(missing): 1"]);
    expect(entries(ramp("numbers", [3.5, 3.5], 3.5, 3.5, 3.5))).toEqual(["3.5: 2"]);
    expect(entries(ramp("numbers", null, NaN, NaN))).toEqual(["(missing): 1"]);
    expect(entries(ramp("dates", [0, 1e12], 0, 2e12))).toEqual(["after 2001-09-09: 1"]);
  });

  test("missing is counted as a category of its own", () => {
    const codes = misaligned(Uint16Array.of(1, 65535, 1, 0));
    const coloring = readColoring({
      ...common,
      kind: "categories",
      labels: ["a", "b"],
      palette: ["#000001", "#000002"],
      codes,
    });
    expect([...rowColors(coloring, 4)]).toEqual([2, 0x808080, 2, 1]);
    expect([...categoryCounts(coloring as Categories, Uint8Array.of(0b0111))]).toEqual([0, 2, 1]);
  });

  test("the ends of a colour bar never read the same", () => {
    expect(formatOnRamp(ramp("numbers", [1000.01, 1000.02]), 1000.01)).toBe("1000.01");
    expect(formatOnRamp(ramp("dates", [0, 1e12]), 1e12)).toBe("2001-09-09");
    expect(formatOnRamp(ramp("dates", [0, 6e4]), 6e4)).toBe("1970-01-01 00:01:00");
    expect([0, 2009, 123456, 0.012345, 1e-7].map((x) => formatNumber(x))).toEqual([
      "0",
      "2009",
      "123,456",
      "0.0123",
      "1.00e-7",
    ]);
  });
});

describe("motion", () => {
  /** Two corners fix the camera at 10 pixels a unit, and the third point moves. */
  const map = (x: number, options = {}) => frameOf([0, 0, 10, 10, x, 5], options);
  function started(): Motion {
    const motion = new Motion();
    motion.resize({ width: 144, height: 144 });
    motion.accept(map(0), true);
    motion.advance(16);
    return motion;
  }

  test("the first frame is shown at once, with y up", () => {
    expect([...started().screen]).toEqual([22, 122, 122, 22, 22, 72]);
  });

  test("a frame that comes mid-tween goes on from what is shown", () => {
    const motion = started();
    motion.accept(map(10, { sentAt: 100 }), true);
    expect(motion.advance(65)).toBe(true);
    expect(motion.screen[4]).toBeCloseTo(72);
    motion.accept(map(2, { sentAt: 200 }), true);
    motion.advance(0);
    expect(motion.screen[4]).toBeCloseTo(72);
    expect(motion.advance(1000)).toBe(false);
    expect(motion.screen[4]).toBe(42);
  });

  test("another map morphs on the canvas, whatever its units", () => {
    const motion = started();
    motion.accept(frameOf([0, 0, 1e-3, 1e-3, 1e-3, 5e-4], { mapId: 1 }), true);
    motion.advance(375);
    expect([...motion.screen]).toEqual([22, 122, 122, 22, 72, 72].map((value) => expect.closeTo(value, 3)));
  });

  test("with reduced motion there is nothing in between", () => {
    const motion = started();
    motion.accept(map(10, { mapId: 1 }), false);
    expect(motion.advance(1)).toBe(false);
    expect(motion.screen[4]).toBe(122);
  });

  test("a camera that was moved keeps its zoom and its points in view as the map shrinks, until it is reset", () => {
    const motion = started();
    const far = [100, 100, 110, 110, 105, 104];
    motion.accept(frameOf(far, { mapId: 1 }), false);
    motion.advance(1);
    const fitted = [...motion.screen];
    motion.zoomBy(8, [fitted[4], fitted[5]]);
    motion.pan(5, 0);
    motion.accept(
      frameOf(
        far.map((value) => value / 50),
        { mapId: 1 },
      ),
      true,
    );
    motion.advance(1000);
    expect([motion.screen[4], motion.screen[5], motion.zoom]).toEqual(
      [fitted[4] + 5, fitted[5], 8].map((value) => expect.closeTo(value, 1)),
    );
    motion.refit(false);
    motion.advance(1);
    expect([...motion.screen]).toEqual(fitted.map((value) => expect.closeTo(value, 1)));
  });
});

test("a throttle passes the first value at once and the last one always", () => {
  vi.useFakeTimers();
  const seen: number[] = [];
  const { push } = throttled(50, (value: number) => seen.push(value));
  for (const value of [1, 2, 3]) push(value);
  expect(seen).toEqual([1]);
  vi.runAllTimers();
  expect(seen).toEqual([1, 3]);
});

test.each([
  ["12.5", { value: 12.5 }],
  [" 1e9 ", { value: 1e9 }],
  ["3,5", { value: 3.5, note: "Read as 3.5" }],
  ["1,000", { note: "Leave out the comma, or use a point" }],
  ["abc", { note: "Not a number" }],
  ["0x10", { note: "Not a number" }],
  ["1e999", { note: "Not a number" }],
  ["-3", { note: "Must be at least 1" }],
  ["", {}],
])("typing %j into a number box", (text, outcome) => {
  expect(readTyped(text, { least: 1, most: null, whole: false })).toEqual(outcome);
});

test("a number box keeps to whole numbers and an upper limit, and shows large values in short", () => {
  const notes = ["2.5", "11"].map((text) => readTyped(text, { least: 1, most: 10, whole: true }).note);
  expect(notes).toEqual(["Must be a whole number", "Must be at most 10"]);
  expect([0.1, 898, 1e9].map(boxText)).toEqual(["0.1", "898", "1e9"]);
});
