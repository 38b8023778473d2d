import { expect, test } from "vitest";
import { type Points, Raster } from "../src/map/render/raster";
import { BEHIND } from "../src/state/coloring";
import { random } from "./support";

const SIDE = 40;
const [RED, BLUE, WHITE] = [0xff0000, 0x0000ff, 0xffffff];

function draw(dots: number[][], options: Partial<Points> = {}, raster = new Raster()) {
  const image = { data: new Uint8ClampedArray(4 * SIDE * SIDE), width: SIDE, height: SIDE };
  const screen = Float32Array.from(dots.flatMap((dot) => dot.slice(0, 2)));
  const colors = Uint32Array.from(dots.map(([, , color]) => color));
  raster.draw(image, 1, {
    screen,
    colors,
    emphasis: null,
    dimmed: 0.25,
    radius: 3,
    emphasisRadius: 3,
    opacity: 1,
    background: WHITE,
    ...options,
  });
  return image.data;
}

function pixel(data: Uint8ClampedArray, x: number, y: number): number[] {
  return [...data.subarray(4 * (y * SIDE + x), 4 * (y * SIDE + x) + 3)];
}

test.each([
  ["sorted", (row: number) => row < 5000],
  ["sorted backwards", (row: number) => row >= 15_000],
  ["in turn", (row: number) => row % 4 === 0],
])("in a crowd %s, a class gets its share of the pixels, and no pixel a mixed colour", (_order, isRed) => {
  const next = random(3);
  const dots = Array.from({ length: 20_000 }, (_, row) => [next() * SIDE, next() * SIDE, isRed(row) ? RED : BLUE]);
  const data = draw(dots, { radius: 1 });
  const seen = Array.from({ length: SIDE * SIDE }, (_, i) => pixel(data, i % SIDE, Math.floor(i / SIDE)).join());
  expect(new Set(seen)).toEqual(new Set(["255,0,0", "0,0,255"]));
  expect(seen.filter((color) => color === "255,0,0").length / seen.length).toBeCloseTo(0.25, 1);
});

test("points on one spot stack their opacity", () => {
  const at = (color: number) => [20, 20, color];
  expect(pixel(draw([at(RED), at(RED)], { opacity: 0.5 }), 20, 20)).toEqual([255, 64, 64]);
});

test("emphasised points can be larger than the rest", () => {
  const data = draw(
    [
      [10, 10, RED],
      [30, 30, BLUE],
    ],
    { emphasis: Uint8Array.of(1), radius: 1, emphasisRadius: 6 },
  );
  expect([pixel(data, 14, 10), pixel(data, 34, 30)]).toEqual([
    [255, 0, 0],
    [255, 255, 255],
  ]);
});

test.each([1.5, 3, 7])("a point of radius %d has a disc's area, centred where it is", (radius) => {
  const ink = [...draw([[20.3, 17.8, RED]], { radius })].filter((_, i) => i % 4 === 1).map((green) => 1 - green / 255);
  const sum = (weight: (i: number) => number) => ink.reduce((total, amount, i) => total + amount * weight(i), 0);
  const area = sum(() => 1);
  expect(area / (Math.PI * radius ** 2)).toBeCloseTo(1, 1);
  expect(Math.abs(sum((i) => (i % SIDE) + 0.5) / area - 20.3)).toBeLessThan(0.15);
  expect(Math.abs(sum((i) => Math.floor(i / SIDE) + 0.5) / area - 17.8)).toBeLessThan(0.15);
});

test("an emphasised point shows through any crowd, which dims without vanishing", () => {
  const crowd = Array.from({ length: 6 }, () => [10, 10, BLUE]);
  const data = draw([[10, 10, RED], [30, 30, BLUE], ...crowd], { emphasis: Uint8Array.of(1) });
  expect(pixel(data, 10, 10)).toEqual([255, 0, 0]);
  expect(pixel(data, 30, 30)[0]).toBeGreaterThan(170);
  expect(pixel(data, 30, 30)[0]).toBeLessThan(220);
});

test("points at the edge do not wrap, those off the map do not show, and nothing lingers", () => {
  const raster = new Raster();
  draw([[20, 20, RED]], {}, raster);
  const data = draw(
    [
      [-1, 20, RED],
      [NaN, NaN, RED],
      [1e9, 5, RED],
    ],
    {},
    raster,
  );
  expect(pixel(data, 0, 20)).toEqual([255, 0, 0]);
  expect(data.every((value, i) => value === 255 || (i >> 2) % SIDE < 3)).toBe(true);
});

test("a cell that expresses a gene lies over any number that do not", () => {
  const crowd = Array.from({ length: 500 }, () => [20, 20, BEHIND]);
  expect(pixel(draw([[20, 20, RED], ...crowd]), 20, 20)).toEqual([255, 0, 0]);
});
