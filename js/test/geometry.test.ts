import { describe, expect, test } from "vitest";
import { type Camera, fit, followed, type Point, zoomed } from "../src/map/geometry/camera";
import { centreOf, densestSpots, toldApart, withoutOverlap, wrapped } from "../src/map/geometry/names";
import { insideTest, nearest, nearestOf, rectangle } from "../src/map/geometry/pick";
import { findPiles, othersAt } from "../src/map/geometry/piles";
import { automaticOpacity, automaticRadius, pixelRatio } from "../src/map/geometry/sizing";
import { spread } from "../src/map/geometry/spread";
import { linearTrack, logTrack, nudged } from "../src/map/geometry/track";
import { random } from "./support";

const size = { width: 644, height: 444 };

describe("camera", () => {
  test("fits the tighter axis, with one scale for both", () => {
    expect(fit([0, 0, 10, 10], size)).toEqual({ x: 5, y: 5, scale: 40 });
    expect(fit([0, 0, 100, 10], size)).toEqual({ x: 50, y: 5, scale: 6 });
  });

  test("copes with a map that is a line or a point", () => {
    expect(fit([0, 3, 10, 3], size).scale).toBe(60);
    expect(fit([2, 3, 2, 3], size)).toEqual({ x: 2, y: 3, scale: 1 });
  });

  test("zooming keeps what is under the pointer", () => {
    const under = ({ x, y, scale }: Camera) => [x + (100 - 322) / scale, y - (50 - 222) / scale];
    const before = { x: 1, y: 2, scale: 30 };
    const after = zoomed(before, 2.5, [100, 50], size);
    expect(after.scale).toBe(75);
    expect(under(after)).toEqual(under(before).map((value) => expect.closeTo(value, 9)));
  });

  test("following keeps up with a map that explodes, and comes to rest exactly", () => {
    const goal = fit([-50, -50, 70, 50], size);
    let camera = followed(fit([-1e-4, -1e-4, 1e-4, 1e-4], size), goal, 16);
    expect(camera.scale / goal.scale).toBeLessThan(1.05);
    for (let tick = 0; tick < 60; tick++) camera = followed(camera, goal, 16);
    expect(camera).toBe(goal);
  });
});

describe("picking", () => {
  /** The winding number from its definition: the angle swept by the outline, as seen from the point. */
  function turns(polygon: Point[], x: number, y: number): number {
    const sweeps = polygon.map(([ax, ay], i) => {
      const [bx, by] = polygon[(i + 1) % polygon.length];
      return Math.atan2((ax - x) * (by - y) - (ay - y) * (bx - x), (ax - x) * (bx - x) + (ay - y) * (by - y));
    });
    return Math.round(sweeps.reduce((a, b) => a + b) / (2 * Math.PI));
  }

  test.each([1, 2, 3, 4, 5])("a tangled lasso agrees with the winding number (seed %i)", (seed) => {
    const next = random(seed);
    const point = (): Point => [next() * 300 - 50, next() * 300 - 50];
    const polygon = Array.from({ length: 3 * seed }, point);
    const inside = insideTest(polygon);
    const points = Array.from({ length: 2000 }, point);
    expect(points.map(([x, y]) => inside(x, y))).toEqual(points.map(([x, y]) => turns(polygon, x, y) !== 0));
  });

  test("a box is exact to a fraction of a pixel, and leaves out rows off the map", () => {
    const inside = insideTest(rectangle([20.5, 30.5], [10.25, 10.25]));
    expect([inside(10.3, 10.3), inside(20.4, 30.4)]).toEqual([true, true]);
    expect([inside(10.2, 15), inside(15, 30.6), inside(NaN, NaN)]).toEqual([false, false, false]);
  });

  test("the nearest row is found only within reach", () => {
    const screen = Float32Array.from([NaN, NaN, 10, 10, 13, 10]);
    expect(nearest(screen, [12, 10], 5)).toBe(2);
    expect(nearest(screen, [30, 10], 5)).toBeNull();
    expect(nearestOf([0, 1], screen, [12, 10], 5)).toBe(1);
  });
});

describe("tracks", () => {
  test("a logarithmic track has the geometric mean in its middle", () => {
    const track = logTrack(2, 200);
    expect([0, track.steps / 2, track.steps].map(track.value)).toEqual([2, 20, 200]);
    expect([1, 20, 999].map(track.position)).toEqual([0, track.steps / 2, track.steps]);
  });

  test("a key press always changes the value, until the end", () => {
    const track = logTrack(2, 12, true);
    const visited = [2];
    for (let press = 0; press < 11; press++) visited.push(nudged(track, visited[press], 1));
    expect(visited).toEqual([2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 12]);
    expect(nudged(track, 500, -1)).toBe(12);
  });

  test("values are round, and a track with no length still has one", () => {
    expect(linearTrack(0, 1, 0.01).value(7)).toBe(0.07);
    expect(logTrack(2, 2).value(logTrack(2, 2).position(30))).toBe(2);
  });
});

describe("sizing", () => {
  test("points shrink and fade in a crowd, and recover on zooming in", () => {
    expect(automaticRadius(150, 1, size)).toBeGreaterThan(3);
    expect(automaticRadius(70_000, 1, size)).toBeLessThan(1);
    expect(automaticRadius(70_000, 9, size)).toBeCloseTo(3 * automaticRadius(70_000, 1, size));
    expect(automaticOpacity(1e6, 1)).toBeLessThan(automaticOpacity(1e6, 8));
  });

  test("resolution drops only for a huge map, and only while it moves", () => {
    expect(pixelRatio(2, 70_000, 0.9, true)).toBe(2);
    expect(pixelRatio(2, 1e6, 0.5, true)).toBe(1);
    expect(pixelRatio(2, 1e6, 0.5, false)).toBe(2);
  });

  test("a million wide points cannot hang the page", () => {
    expect(2 * 8 * pixelRatio(2, 1e6, 8, false)).toBeLessThan(8);
  });
});

test("piles are the rows with equal coordinates, largest first", () => {
  const next = random(4);
  const spots = Array.from({ length: 3000 }, () => [Math.floor(60 * next() ** 3), Math.floor(8 * next())]);
  const xy = Float32Array.from([...spots.flat(), NaN, NaN, NaN, NaN, 0.5, 0.5]);
  const bySpot = new Map<string, number[]>();
  for (const [row, spot] of spots.entries()) bySpot.set(`${spot}`, [...(bySpot.get(`${spot}`) ?? []), row]);
  const expected = [...bySpot.values()].filter(({ length }) => length > 1).sort((a, b) => b.length - a.length);
  const piles = findPiles(xy);
  expect(piles.map(({ length }) => length)).toEqual(expected.map(({ length }) => length));
  expect(new Set(piles.map(String))).toEqual(new Set(expected.map(String)));
  expect([expected[0][0], 3000, 3002].map((row) => othersAt(xy, row))).toEqual([expected[0].length - 1, 0, 0]);
  expect([findPiles(new Float32Array()), findPiles(Float32Array.of(1, 2))]).toEqual([[], []]);
});

describe("names", () => {
  function twoClumps(first: number, second: number): Float32Array {
    const next = random(1);
    const clump = (count: number, x: number) =>
      Array.from({ length: count }, () => [x + next() * 20, 200 + next() * 20]).flat();
    return Float32Array.from([...clump(first, 100), ...clump(second, 500)]);
  }
  const spot = (screen: Float32Array, previous?: Map<number, number[]>) =>
    centreOf(screen, densestSpots(screen, new Uint16Array(200), 1, size, previous).get(0) ?? [])[0];

  test("a name goes to the densest clump, not to the empty mean", () => {
    expect(Math.abs(spot(twoClumps(60, 140)) - 510)).toBeLessThan(10);
  });

  test("a name stays put unless another spot is clearly denser", () => {
    const previous = new Map([[0, [0, 1, 2, 3, 4, 5]]]);
    expect(spot(twoClumps(98, 102), previous)).toBeLessThan(130);
    expect(spot(twoClumps(30, 170), previous)).toBeGreaterThan(490);
  });

  test("names step aside, or give way to earlier ones", () => {
    const boxes = Array.from({ length: 5 }, () => ({ x: 50, y: 50, width: 40, height: 16 }));
    expect(withoutOverlap(boxes, size).map(({ y }) => y)).toEqual([50, 34, 66]);
    const mark = { x: 60, y: 48, width: 8, height: 8 };
    expect(withoutOverlap(boxes.slice(0, 1), size, [mark])).toMatchObject([{ x: 50, y: 36 }]);
    expect(withoutOverlap(boxes, size, [mark])).toHaveLength(3);
    const everywhere = { x: 50, y: 50, width: 900, height: 900 };
    expect(withoutOverlap(boxes, size, [everywhere])).toEqual(withoutOverlap(boxes, size));
  });

  test("of 2,000 categories the largest are named, none overlap, and zooming in names others", () => {
    const next = random(2);
    const centres = Array.from({ length: 2000 }, () => [next() * size.width, next() * size.height]);
    const codes = Uint16Array.from(centres.flatMap((_, code) => Array(code < 10 ? 200 : 12).fill(code)));
    const whole = Float32Array.from([...codes].flatMap((code) => centres[code].map((at) => at + next())));
    const named = (zoom: number) => {
      const screen = whole.map((at) => at * zoom);
      const boxes = [...densestSpots(screen, codes, 2000, size)].map(([code, rows]) => {
        const [x, y] = centreOf(screen, rows);
        return { code, x, y, width: 60, height: 18 };
      });
      const placed = withoutOverlap(boxes, size);
      for (const a of placed) {
        expect(placed.filter((b) => Math.abs(a.x - b.x) < 59.99 && Math.abs(a.y - b.y) < 17.99)).toEqual([a]);
        expect(a.x >= 30 && a.x <= size.width - 30 && a.y >= 9 && a.y <= size.height - 9).toBe(true);
      }
      return placed.map(({ code }) => code);
    };
    expect(named(1).slice(0, 10).sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
    const inCorner = [...centres.keys()].filter((code) =>
      centres[code].every((at, axis) => (at + 1) * 12 < [644, 444][axis]),
    );
    expect(inCorner.length).toBeGreaterThan(8);
    expect(named(12)).toEqual(expect.arrayContaining(inCorner));
  });

  test.each([
    ["short", ["short"]],
    ["lost_or_stolen_card", ["lost_or_", "stolen_card"]],
    ["sex = female, high fare, young", ["sex = female,", "high fare, yo…"]],
    ["outdoors\u00a0=\u00a0balcony", ["outdoors", "= balcony"]],
    ["Donaudampfschifffahrt", ["Donaudampfsch…"]],
    ["🙂".repeat(20), [`${"🙂".repeat(13)}…`]],
  ])("%s wraps between words, and is cut between letters", (name, lines) => {
    expect(wrapped(name, (text) => [...text].length <= 14)).toEqual(lines);
  });

  test("names that differ only past the cut get more lines", () => {
    const fits = (text: string) => text.length <= 14;
    const names = ["high price, balcony, with gas", "high price, balcony, with wood", "low price, balcony, with gas"];
    expect(names.map((name) => toldApart(name, names, fits))).toEqual([
      ["high price,", "balcony, with", "gas"],
      ["high price,", "balcony, with", "wood"],
      ["low price,", "balcony, with…"],
    ]);
  });
});

describe("pictures on the map", () => {
  const size = { width: 400, height: 300 };
  const next = random(5);
  // Half of the rows lie in one small heap.
  const screen = Float32Array.from({ length: 4000 }, (_, i) => (i < 2000 ? 100 + 10 * next() : 420 * next()));
  const gap = (a: number, b: number) =>
    Math.max(Math.abs(screen[2 * a] - screen[2 * b]), Math.abs(screen[2 * a + 1] - screen[2 * b + 1]));
  const wishes = { first: [], hasPicture: () => true, closest: 1 };

  test("begin at the densest place, never overlap, and leave no room for many more", () => {
    const chosen = spread(screen, size, 40, wishes);
    expect(gap(chosen[0], 0)).toBeLessThan(20);
    for (const a of chosen) expect(chosen.filter((b) => gap(a, b) < 40)).toEqual([a]);
    expect(chosen.length).toBeGreaterThan(0.5 * (400 / 40) * (300 / 40));
  });

  test("keep those that were there, and pass over rows without a picture", () => {
    const before = spread(screen, size, 40, { ...wishes, hasPicture: (row) => row % 7 === 0 });
    expect(before.filter((row) => row % 7 !== 0)).toEqual([]);
    expect(spread(screen, size, 40, { ...wishes, first: before }).slice(0, before.length)).toEqual(before);
  });
});
