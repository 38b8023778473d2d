/** The line below the map: state, iteration, loss, scores, counts and notices. */
import { computed } from "@preact/signals-core";
import { lossCurve } from "../panels/charts";
import { dataSettings } from "../panels/data";
import { drawerOpener } from "../panels/drawer";
import type { Status } from "../protocol/wire";
import { formatCount, formatNumber, onAndOff, plural } from "../state/format";
import type { Store } from "../state/store";
import { popover } from "./controls";
import { div, fill, h, liveText, shownWhen, span } from "./dom";
import { waitsFor } from "./waiting";

const STATES: Record<Status, string> = {
  preparing: "Preparing",
  running: "Running",
  paused: "Paused",
  converged: "Converged",
  failed: "Failed",
  closed: "Closed",
};

function state(store: Store): HTMLElement {
  const element = h("span", { class: "ew-state", role: "status" });
  const reading = computed(() => {
    if (store.kernelGone.value) return ["gone", "No kernel"];
    if (store.offline.value) return ["gone", "Offline"];
    const status = store.status.value;
    // Nothing was fitted to a given map, so nothing has converged.
    return store.method.value.given && status === "converged" ? ["given", "As given"] : [status, STATES[status]];
  });
  store.watch(() => (element.dataset.state = reading.value[0]));
  return liveText(store, element, () => reading.value[1]);
}

function course(store: Store): HTMLElement {
  const { _run } = store.traits;
  const curve = span("ew-curve");
  store.watch(() => store.ui.visible.value && fill(curve, lossCurve(_run.value)));
  const iterative = () => store.method.value.runs && _run.value.iteration > 0;
  return div(
    "ew-course",
    liveText(store, span("ew-iteration"), () => iterative() && `iteration ${formatCount(_run.value.iteration)}`),
    shownWhen(store, iterative, curve),
    liveText(store, span("ew-loss-value"), () => {
      const { loss } = _run.value;
      if (loss === null) return null;
      return `${store.method.value.loss} ${loss >= 0.1 && loss < 10 ? loss.toFixed(2) : formatNumber(loss)}`;
    }),
    liveText(store, span(""), () => {
      const { fidelity } = _run.value;
      return fidelity !== null && `mean fidelity ${fidelity.toFixed(2)}`;
    }),
  );
}

const NEIGHBORS_HELP =
  "Of each row's 10 nearest rows in the data, the share that are also its nearest on the map. From a sample of rows.";
const DISTANCES_HELP =
  "How well the distances on the map follow those in the data: 1 is perfectly, and 0 is not at all. " +
  "It is their rank correlation, in a sample of pairs. With t-SNE and UMAP, the Global slider raises it.";

/** How true the map is, at the small scale and at the large. Each keeps its room while it is being measured. */
function scores(store: Store): HTMLElement {
  const known = computed(() => store.traits._run.value.scores);
  const figure = (label: string, title: string, text: () => string | undefined) =>
    h(
      "span",
      { title },
      `${label} `,
      liveText(store, h("span", { class: "ew-score" }), () => text() ?? "–"),
    );
  return shownWhen(
    store,
    () => !store.linked.value && !store.traits._scene.value.no_features,
    div(
      "ew-scores",
      figure("neighbours kept", NEIGHBORS_HELP, () =>
        known.value ? `${Math.round(100 * known.value.neighbors)}%` : undefined,
      ),
      figure("large distances", DISTANCES_HELP, () => known.value?.distances?.toFixed(2)),
    ),
  );
}

function notices(store: Store): HTMLElement[] {
  const texts = computed(() => store.traits._scene.value.notices);
  const opener = h("button", { type: "button", class: "ew-link" });
  liveText(store, opener, () => texts.value.length > 0 && plural(texts.value.length, "notice"));
  const list = h("ul");
  store.watch(() => {
    fill(list, ...texts.value.map((text) => h("li", {}, text)));
    if (texts.value.length === 0 && store.ui.popover.peek() === "notices") store.ui.popover.value = null;
  });
  const content = popover(store, "notices", opener, div("ew-notices", list));
  content.tabIndex = 0;
  return [opener, content];
}

/** The size of the data. It opens what the map is made from, or on a stand-alone page the rows themselves. */
function shape(store: Store): HTMLElement[] {
  const features = () => store.traits._scene.value.features;
  const parts = [
    liveText(store, span("ew-shape-rows"), () => plural(store.mapped.value, "row") + (features() > 0 ? " × " : "")),
    liveText(store, span("ew-shape-features"), () => features() > 0 && plural(features(), "feature")),
  ];
  if (store.linked.peek()) return [span("ew-shape", ...parts)];
  const opener = h("button", { type: "button", class: "ew-link ew-shape" }, ...parts);
  if (!store.backend.live) return [drawerOpener(store, opener)];
  opener.title = "Choose and prepare the features";
  return [opener, popover(store, "data", opener, dataSettings(store))];
}

export function statusLine(store: Store): HTMLElement {
  const selected = h("button", { type: "button", class: "ew-link ew-selected" });
  waitsFor(store, ({ type }) => type === "select", selected);
  return div(
    "ew-status",
    store.backend.live && state(store),
    course(store),
    store.backend.live && scores(store),
    ...shape(store),
    liveText(store, drawerOpener(store, selected), () => {
      const [onMap, offMap] = [store.selected.value, store.selectedOffMap.value];
      return offMap > 0 ? `Selected: ${onAndOff(onMap, offMap)}` : onMap > 0 && `${formatCount(onMap)} selected`;
    }),
    ...notices(store),
  );
}
