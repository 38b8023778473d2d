/** One row, its nearest rows in the data, and how the method weighs them. */

import { type Child, div, fill, h, shownWhen, span, swatch, thumbnail } from "../controls/dom";
import { arrowList, pointingAt } from "../controls/lists";
import type { Nearest } from "../protocol/wire";
import { cssColor } from "../state/coloring";
import { formatAlike, formatColorValue, formatNumber } from "../state/format";
import type { Store } from "../state/store";
import { weightsByRank } from "./charts";
import { rowCard } from "./row";

const CELLS_IN_A_LINE = 8;
/** Five words or more, or a long text in a script without spaces. */
const SENTENCE = /^\s*(?:\S+\s+){4}\S|^\P{ASCII}{12}/u;

function figure(letter: string, value: number, meaning: string): HTMLElement {
  const symbol = span("ew-symbol", letter, h("sub", {}, "i"));
  return div("ew-entry", symbol, span("ew-clipped ew-quiet", meaning), span("ew-figure", formatNumber(value)));
}

function distribution(store: Store): Child[] {
  const answer = store.lens.value;
  if (store.noFeatures.value) return [div("ew-note", store.noFeatures.value)];
  if (!store.method.value.lens) {
    const others = store.traits._scene.value.methods.filter(({ lens }) => lens).map(({ label }) => label);
    const advice = `Switch to ${others.join(" or ")} to see their weights.`;
    return [div("ew-note", `${store.method.value.label} weighs no neighbours. ${advice}`)];
  }
  if (answer?.error) return [];
  if (!answer?.value) return [div("ew-note ew-weights", "Weighing its neighbours…")];
  const { sigma, rho } = answer.value;
  return [
    weightsByRank(answer.value, answer.value.ranks),
    figure("σ", sigma, "kernel width"),
    rho !== null && figure("ρ", rho, "to the nearest"),
  ];
}

/** A row's sentence, where the rows have one; or else its name and its words. Numbers say little without headings. */
function textOf({ rows, columns }: Nearest, rank: number): { text: string; isSentence: boolean } {
  const { row, label, cells } = rows[rank];
  const sentence = columns.findIndex((_, i) => rows.some((each) => SENTENCE.test(each.cells[i])));
  if (sentence >= 0) return { text: cells[sentence], isSentence: true };
  const words = cells.filter((_, i) => !columns[i].numeric).slice(0, CELLS_IN_A_LINE);
  const name = label !== String(row) ? [label] : words.length <= 2 ? [`Row ${row}`] : [];
  return { text: [...name, ...words].join(" · "), isSentence: false };
}

function neighbor(store: Store, found: Nearest, rank: number): HTMLElement {
  const { rows, distances } = found;
  const { row, image } = rows[rank];
  const { text, isSentence } = textOf(found, rank);
  const picture = thumbnail(image, text);
  return h(
    "button",
    {
      type: "button",
      class: picture ? "ew-entry ew-pictured" : "ew-entry ew-neighbor",
      title: [text, formatColorValue(store.coloring.value, row)].join("\n").trim(),
      onclick: () => store.inspect(row),
      ...pointingAt(store, row),
    },
    picture,
    swatch(cssColor(store.colors.value[row])),
    !picture && span(isSentence ? "ew-wrapped ew-sentence" : "ew-wrapped", text),
    span("ew-count", formatAlike(distances[rank], distances[distances.length - 1])),
  );
}

function neighbors(store: Store): HTMLElement {
  const row = () => (store.noFeatures.value ? null : store.lensRow.value);
  const answer = store.query(
    () => {
      const asked = row();
      return asked === null ? null : { type: "nearest", row: asked };
    },
    { again: [store.space], afresh: [store.dataVersion] },
  );
  const list = h("div", { class: "ew-entries ew-neighbors", role: "group", "aria-label": "Nearest rows" });
  const refill = arrowList(list);
  store.on([answer, store.colors], () => {
    const found = answer.value?.value;
    store.pointedRow.value = null;
    if (!found) return refill(div("ew-note", answer.value?.error ?? "Finding its neighbours…"));
    refill(...found.rows.map((_, rank) => neighbor(store, found, rank)));
  });
  const heading = div("ew-heading", "Nearest in the data", span("ew-unit", "distance"));
  return shownWhen(store, () => row() !== null, div("ew-section", heading, list));
}

export function lens(store: Store): HTMLElement {
  const details = store.query(() => (store.lensRow.value === null ? null : { type: "row", row: store.lensRow.value }), {
    afresh: [store.dataVersion],
  });
  const card = div("");
  store.watch(() => {
    const row = store.lensRow.value;
    fill(card, row !== null && rowCard(store, row, details.value?.value));
  });
  const element = div("ew-contents", card);
  if (!store.backend.live) return element;
  const chart = div("ew-lens");
  store.watch(() => fill(chart, ...distribution(store)));
  element.append(neighbors(store));
  // The weights are the playground's lesson. Elsewhere the rows matter more.
  store.on([store.inPlayground], () => (store.inPlayground.value ? element.prepend(chart) : element.append(chart)));
  return element;
}
