/** One point's neighbourhood in the data, as the method sees it. */
import { formatNumber } from "../state/format";
import type { Store } from "../state/store";
import { weightsByRank } from "./charts";
import { div, fill, h, shownWhen, span } from "./dom";

/** t-SNE weighs three times as many neighbours as its perplexity. */
const NEIGHBORS_PER_PERPLEXITY = 3;

function figure(letter: string, value: number, meaning: string): HTMLElement {
  const symbol = span("ew-symbol", letter, h("sub", {}, "i"));
  return div("ew-entry", symbol, span("ew-clipped ew-quiet", meaning), span("ew-figure", formatNumber(value)));
}

export function lens(store: Store): HTMLElement {
  const element = div("ew-section ew-lens");
  store.watch(() => {
    const title = div("ew-total", h("strong", {}, `Row ${store.lensRow.value}`));
    const method = store.traits.method.value;
    const answer = store.lens.value;
    if (!store.backend.live) return fill(element, title);
    if (!answer?.value) {
      const reason =
        method === "pca" ? "PCA weighs no neighbours. Switch to t-SNE or UMAP to see them." : answer?.error;
      return fill(element, title, div("ew-note", reason ?? "Finding its neighbours…"));
    }
    const { limits, mapped } = store.traits._scene.value;
    const widest = method === "tsne" ? NEIGHBORS_PER_PERPLEXITY * limits.perplexity[1] : limits.n_neighbors[1];
    const { sigma, rho } = answer.value;
    fill(
      element,
      title,
      weightsByRank(answer.value, Math.min(widest, mapped - 1)),
      figure("σ", sigma, "kernel width"),
      rho !== null && figure("ρ", rho, "to the nearest"),
    );
  });
  return shownWhen(store, () => store.lensRow.value !== null, element);
}
