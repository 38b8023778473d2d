/** One point's neighbourhood in the data, as the method sees it. */
import { formatNumber } from "../state/format";
import type { Store } from "../state/store";
import { weightsByRank } from "./charts";
import { type Child, div, fill, h, shownWhen, span } from "./dom";
import { rowCard } from "./row";

function figure(letter: string, value: number, meaning: string): HTMLElement {
  const symbol = span("ew-symbol", letter, h("sub", {}, "i"));
  return div("ew-entry", symbol, span("ew-clipped ew-quiet", meaning), span("ew-figure", formatNumber(value)));
}

function distribution(store: Store): Child[] {
  const answer = store.lens.value;
  if (!store.method.value.lens) {
    const others = store.traits._scene.value.methods.filter(({ lens }) => lens).map(({ label }) => label);
    const advice = `Switch to ${others.join(" or ")} to see them.`;
    return [div("ew-note", `${store.method.value.label} weighs no neighbours. ${advice}`)];
  }
  if (!answer?.value) return [div("ew-note ew-weights", answer?.error ?? "Finding its neighbours…")];
  const { sigma, rho } = answer.value;
  return [
    weightsByRank(answer.value, answer.value.ranks),
    figure("σ", sigma, "kernel width"),
    rho !== null && figure("ρ", rho, "to the nearest"),
  ];
}

export function lens(store: Store): HTMLElement {
  const details = store.query(() => (store.lensRow.value === null ? null : { type: "row", row: store.lensRow.value }), {
    afresh: [store.dataVersion],
  });
  const chart = div("ew-lens");
  const card = div("");
  if (store.backend.live) store.watch(() => fill(chart, ...distribution(store)));
  store.watch(() => {
    const row = store.lensRow.value;
    fill(card, row !== null && rowCard(store, row, details.value?.value));
  });
  const element = div("ew-contents", store.backend.live && chart, card);
  return shownWhen(store, () => store.lensRow.value !== null, element);
}
