import { expect, test } from "vitest";
import { Bands, PHASE_BITS } from "../src/map/render/bands";
import { maskOf } from "../src/state/mask";

test("each point in sight keeps its pixel, colour and layer, on a sheet of many bands", () => {
  const sheet = { width: 300, height: 200, reach: 1, ratio: 1 };
  const rows = Array.from({ length: 500 }, (_, row) => row);
  const at = (row: number) => [(row * 37) % 300, (row * 91) % 200];
  const screen = Float32Array.from([...rows.flatMap(at), NaN, NaN, -50, 10, 10, 900]);
  const colors = new Uint32Array(503).map((_, row) => row);
  const emphasis = maskOf(503, (row) => row % 3 === 0);
  const { dim, bright } = new Bands().sort(sheet, screen, colors, emphasis);

  const pixelsByColor = (pairs: Int32Array) =>
    new Map([...pairs.keys()].filter((i) => i % 2 === 0).map((i) => [pairs[i + 1], pairs[i] >> PHASE_BITS]));
  const expected = (chosen: number[]) => new Map(chosen.map((row) => [row, (at(row)[1] + 2) * 304 + at(row)[0] + 2]));
  expect(pixelsByColor(bright)).toEqual(expected(rows.filter((row) => row % 3 === 0)));
  expect(pixelsByColor(dim)).toEqual(expected(rows.filter((row) => row % 3 !== 0)));
  expect(dim.length + bright.length).toBe(1000);
});
