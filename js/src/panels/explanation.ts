/** What sets the selection apart: numbers, genes, categories and words, against the rest or one group. */
import { computed, signal } from "@preact/signals-core";
import { choice, kernelControls } from "../controls/controls";
import { div, h, liveText, shownWhen, span } from "../controls/dom";
import { arrowList } from "../controls/lists";
import type { Difference } from "../protocol/wire";
import { formatShare } from "../state/format";
import type { Store } from "../state/store";
import { geneSourceText } from "./around-legend";
import { histograms } from "./charts";

const UBIQUITOUS = 0.8;

function difference(store: Store, feature: Difference, others: string): HTMLElement {
  const { key, name, kind, auc, value } = feature;
  const [ours, theirs] = feature.shares?.map(formatShare) ?? [];
  const text = { features: name, categories: `${name} = ${value}`, words: `“${value}”` }[kind];
  const facts = [
    kind === "features" && `${auc >= 0.5 ? "higher" : "lower"} in the selection, AUC ${auc.toFixed(2)}`,
    ours && `${kind === "features" ? "expressed " : ""}in ${ours} of the selection and ${theirs} of ${others}`,
  ];
  const summary = `${text}: ${facts.filter(Boolean).join(", ")}`;
  // A gene that nearly all cells express differs in its amount, of which the shares say nothing.
  const hasShares = Boolean(ours) && (kind !== "features" || Math.min(...(feature.shares ?? [])) < UBIQUITOUS);
  const parts = [
    kind === "features" && span("ew-arrow", auc >= 0.5 ? "↑" : "↓"),
    span(hasShares ? "ew-wrapped" : "ew-clipped", text),
    !ours && histograms(feature),
    hasShares ? span("ew-count", span("ew-shares", ours), ` vs ${theirs}`) : span("ew-count", auc.toFixed(2)),
  ];
  // A column of texts makes no colouring.
  if (kind === "words") return h("div", { class: "ew-entry", title: summary }, ...parts);
  return h(
    "button",
    {
      type: "button",
      class: "ew-entry",
      title: `${summary}. Click to colour by it.`,
      "aria-label": summary,
      "data-name": name,
      onclick: () => store.command({ type: "color", key }),
    },
    ...parts,
  );
}

export function explanation(store: Store, wanted: () => boolean): HTMLElement {
  const { _scene, layer } = store.traits;
  const asked = computed(() => wanted() && store.backend.live);
  const chosen = signal("");
  const group = () => _scene.value.groups.find(({ name }) => name === chosen.value);
  const versus = computed(() => group()?.name ?? null);
  const geneSource = computed(() => _scene.value.gene_source);
  const answer = store.query(() => (asked.value ? { type: "explain", versus: versus.value } : null), {
    afresh: [store.selection, store.onMap, store.dataVersion, computed(() => group()?.count)],
    again: [layer, geneSource, computed(() => _scene.value.preparation), computed(() => _scene.value.features)],
  });
  const features = () => answer.value?.value?.features;

  const list = kernelControls(store, "ew-entries");
  const refill = arrowList(list);
  store.on([answer], () => {
    // While the answer is on its way the list keeps its height, and what is beneath it stays put.
    list.style.minHeight = answer.value ? "" : `${list.offsetHeight}px`;
    const found = features();
    if (!found) return refill(div("ew-note", answer.value?.error ?? "Comparing…"));
    if (found.length === 0) return refill(div("ew-note", "No column tells them apart."));
    refill(...found.map((feature) => difference(store, feature, versus.value ?? "the rest")));
  });
  store.on([answer, store.coloring], () => {
    for (const entry of list.querySelectorAll("button")) {
      entry.ariaCurrent = String(
        store.coloring.value.kind !== "categories" && entry.dataset.name === store.coloring.value.name,
      );
    }
  });

  const against = choice(store, {
    label: "Versus",
    options: () => [["", "the rest"], ..._scene.value.groups.map(({ name }) => [name, name] as const)],
    value: () => versus.value ?? "",
    set: (name) => (chosen.value = name),
  }).element;
  const unit = liveText(store, span("ew-unit"), () => features()?.some(({ shares }) => !shares) && "AUC");
  const element = div(
    "ew-section ew-explanation",
    div("ew-heading", "What sets them apart", unit),
    shownWhen(store, () => _scene.value.groups.length > 0, kernelControls(store, "ew-versus", against)),
    list,
    liveText(store, div("ew-quiet"), () => geneSource.value && features() && geneSourceText(geneSource.value)),
  );
  return shownWhen(store, () => asked.value, element);
}
