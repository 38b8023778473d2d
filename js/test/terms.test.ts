import { expect, test } from "vitest";
import { brokenIntoLines } from "../src/map/geometry/names";
import { searchTerms } from "../src/state/terms";

test.each([
  ["card LOST", "I lost my card", true],
  ["lost pin", "I lost my card", false],
  ['"lost my"', "I lost  my card", true],
  ['"my lost"', "I lost my card", false],
  ['"car"', "I lost my card", false],
  ['"rich"', "Zürich", false],
  ['"東京"', "東京都", true],
  ["c++ (x)", "C++ (x)", true],
  ["a.c", "abc", false],
  ["male", "female", false],
  ["fem", "female", true],
  ["card", "lost_card", true],
  ["card?", "I lost my card", true],
  ["can't", "I can’t pay", true],
])("%s in %s is %s", (query, text, found) => {
  expect(searchTerms(query).every((term) => term.isIn(text))).toBe(found);
});

test("a label that is broken into lines loses nothing", () => {
  const fits = (line: string) => line.length <= 8;
  expect(brokenIntoLines("card_lost or abcdefghijk", fits)).toEqual(["card_", "lost or ", "abcdefgh", "ijk"]);
});
