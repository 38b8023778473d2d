/** What goes with the colour in use: where it comes from, and what can be done with it. */

import { clusterCount } from "../controls/cluster-count";
import { button, kernelControls, refusedWhen, segments } from "../controls/controls";
import { clipped, div, fill, h, liveText, shownWhen, span } from "../controls/dom";
import { parameters } from "../controls/parameters";
import { NOVEL } from "../protocol/generated";
import { formatCount } from "../state/format";
import type { Store } from "../state/store";
import { makeGroups } from "./groups";

export function geneSourceText(source: string): string {
  return `Gene values from ${source}`;
}

/** A map is bound to separate what it was made from, which is easily taken for a finding. */
function featureNote(store: Store): HTMLElement {
  const leaveOut = () => store.command({ type: "leave_out_color" });
  const isLabel = () => store.connected.value && store.coloring.value.kind === "categories";
  const element = div(
    "ew-note",
    liveText(store, span(""), () => {
      const { twin } = store.traits._colors.value;
      return `${twin ? `Says the same as the feature “${twin}”` : "Also a feature"}, so the map is bound to show it. `;
    }),
    shownWhen(store, isLabel, button("Leave it out", leaveOut, "ew-link")),
  );
  const { _colors } = store.traits;
  return shownWhen(
    store,
    () => _colors.value.is_feature && !_colors.value.gene_source && !store.method.value.given,
    element,
  );
}

/** A few different numbers may be classes or amounts, and only the user knows which. */
function scaleSwitch(store: Store): HTMLElement {
  const options = [
    [false, "Bar"],
    [true, "Categories"],
  ] as const;
  const element = segments(
    store,
    "Show the numbers as",
    options,
    () => store.coloring.value.kind === "categories",
    (categories) => store.command({ type: "color_scale", categories }),
  );
  return shownWhen(store, () => store.connected.value && store.traits._colors.value.can_switch, element);
}

export function aboveLegend(store: Store): HTMLElement[] {
  const { _colors, _run } = store.traits;
  const adjustable = store.backend.live && !store.linked.peek();
  const resolution = kernelControls(
    store,
    "ew-resolution",
    adjustable && clusterCount(store),
    adjustable && parameters(store, "clusters"),
  );
  // While a typed number decides, the slider does not, so it is dimmed.
  store.watch(() => resolution.classList.toggle("ew-counted", store.wanted("n_clusters").value != null));
  const showsClusters = () =>
    store.colorSource.value === "map_cluster" ||
    (store.ui.drawer.value === "profile" && store.ui.profileBy.value === "computed:map_cluster");
  return [
    shownWhen(store, () => adjustable && showsClusters(), resolution),
    liveText(store, h("div", { class: "ew-note", role: "alert" }), () => _run.value.coloring_error),
    liveText(store, div("ew-note"), () => _colors.value.gene_source && geneSourceText(_colors.value.gene_source)),
    featureNote(store),
    scaleSwitch(store),
  ];
}

export function belowLegend(store: Store): HTMLElement[] {
  const keepAll = () => makeGroups(store, { type: "keep_clusters", name: null });
  async function selectDoubtful(): Promise<void> {
    const found = await store.command({ type: "select_doubtful" });
    if (found?.count === 0) store.alert.value = { text: "No label looks wrong." };
    else if (found) store.ui.openRows();
  }
  const doubtful = button("Select doubtful rows", selectDoubtful, "ew-link");
  doubtful.title = "The rows that are much more like those of another label. You can accept or refuse each suggestion.";
  const categories = () => {
    const coloring = store.coloring.value;
    return store.connected.value && coloring.kind === "categories" ? coloring.labels.length - 1 : 0;
  };
  const areClusters = () => store.colorSource.value === "map_cluster";
  const showProfile = () => {
    store.ui.profileBy.value = null;
    store.ui.drawer.value = "profile";
  };
  const profile = button("Profile", showProfile, "ew-link");
  profile.title = "A table of what each one is";
  return [
    div(
      "ew-links",
      shownWhen(store, () => store.hasProfile.value && (!store.backend.live || categories() > 0), profile),
      shownWhen(store, () => areClusters() && categories() > 0, button("Keep all as groups", keepAll, "ew-link")),
      shownWhen(
        store,
        () => !areClusters() && categories() > 1,
        refusedWhen(store, () => store.noFeatures.value, doubtful),
      ),
    ),
  ];
}

/** The key to the marks of `place`. */
export function placedKey(store: Store): HTMLElement {
  const list = div("");
  store.watch(() => {
    const { familiar = 0, novel = 0, lost = 0 } = store.placed.value?.counts ?? {};
    const line = (mark: string, label: string, count: number) =>
      count > 0 && div("ew-entry", span(mark), clipped(label), span("ew-count", formatCount(count)));
    fill(
      list,
      line("ew-diamond", "like the mapped rows", familiar),
      line("ew-diamond ew-novel", `novelty ${NOVEL} or more`, novel),
      line("ew-swatch", "without a place", lost),
    );
  });
  const remove = store.backend.live && button("Remove", () => store.command({ type: "clear_placed" }), "ew-link");
  const heading = div("ew-heading", "New rows", kernelControls(store, "ew-contents", remove));
  return shownWhen(store, () => store.placed.value, div("ew-section ew-placed", heading, list));
}
