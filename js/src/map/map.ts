/** The canvas, and the few things that float over it. */

import { button, iconButton, kernelControls } from "../controls/controls";
import { div, fill, h, liveText, shownWhen, span, uniqueId } from "../controls/dom";
import { formatCount, plural } from "../state/format";
import type { Store } from "../state/store";
import { KEYS_HELP } from "./interact/keys";
import { renameForm } from "./rename";
import type { Stage } from "./render/stage";
import { tooltip } from "./tooltip";

const ALERT_MS = 9000;

function breadcrumb(store: Store): HTMLElement {
  const crumbs = kernelControls(store, "ew-contents");
  const trail = () => store.traits._scene.value.trail;
  store.watch(() =>
    fill(
      crumbs,
      ...trail().map((rows, level, { length }) => {
        const text = level === 0 ? `All ${plural(rows, "row")}` : formatCount(rows);
        const levels = length - 1 - level;
        if (levels === 0) return h("span", { "aria-current": "location" }, plural(rows, "row"));
        return span(
          "",
          button(text, () => store.command({ type: "back", levels }), "ew-link"),
        );
      }),
    ),
  );
  const element = h("div", { class: "ew-trail", role: "group", "aria-label": "Drill-down" }, crumbs);
  return shownWhen(store, () => trail().length > 1, element);
}

function progress(store: Store): HTMLElement {
  const label = span("");
  const meter = h("progress", { max: 1 });
  const element = div("ew-progress", label, meter);
  store.watch(() => {
    const { progress, coloring } = store.traits._run.value;
    // Fidelity lags behind a moving map all the time, so its progress is not shown then.
    const lags = store.colorSource.value === "map_cluster" || !store.underWay.value;
    const phase = progress ?? (lags ? coloring : null);
    element.hidden = !phase || !store.connected.value || store.status.value === "failed";
    if (!phase) return;
    label.textContent = phase.label;
    meter.setAttribute("aria-label", phase.label);
    meter.value = phase.fraction;
  });
  return element;
}

function alert(store: Store): HTMLElement {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const dismiss = () => (store.alert.value = null);
  store.on([store.alert], () => {
    clearTimeout(timer);
    timer = setTimeout(dismiss, ALERT_MS);
  });
  const text = liveText(store, span(""), () => store.alert.value?.text);
  const element = h("div", { class: "ew-message", role: "alert" }, text, iconButton("close", "Dismiss", dismiss));
  return shownWhen(store, () => store.alert.value, element);
}

/** The canvas, with what belongs to this one map. */
export function mapCanvas(store: Store, stage: Stage): HTMLElement[] {
  const { canvas } = stage;
  const help = h("span", { id: uniqueId(), hidden: true }, KEYS_HELP);
  canvas.setAttribute("aria-describedby", help.id);
  store.watch(() => canvas.setAttribute("aria-label", `Embedding of ${plural(store.mapped.value, "row")}`));
  store.watch(() => {
    const isOver = store.hoveredRow.value !== null || stage.hoveredName.value !== null;
    canvas.dataset.cursor = store.ui.tool.value !== "pan" && isOver ? "point" : store.ui.tool.value;
  });
  const reset = button("Reset view", () => stage.reset(), "ew-button ew-reset");
  // The button goes away once it has acted, and would take the focus with it.
  reset.addEventListener("click", () => canvas.focus({ preventScroll: true }));
  return [
    canvas,
    help,
    div("ew-crosshair"),
    shownWhen(store, () => !stage.following.value, reset),
    tooltip(store, stage),
    renameForm(store, stage),
  ];
}

function connectionNote(store: Store): string | undefined {
  if (store.kernelGone.value) return "The kernel is gone. You can still pan and zoom; run the cell again to go on.";
  if (store.offline.value) return "The kernel cannot be reached. The view will catch up when it can.";
  const [first] = store.requests.late.value;
  return (
    first &&
    `${first.type === "pause" ? "Pause is waiting" : "Waiting"} for the kernel. It is busy with the map or a cell.`
  );
}

/** What floats over the map, or once over several. */
export function mapMessages(store: Store): HTMLElement[] {
  const waiting = () =>
    !store.linked.value &&
    store.mapId.value === null &&
    store.status.value === "paused" &&
    store.connected.value &&
    !store.traits._run.value.progress;
  return [
    liveText(store, div("ew-empty"), () => waiting() && "Press Play to make the map."),
    breadcrumb(store),
    div(
      "ew-messages",
      progress(store),
      liveText(store, h("output", { class: "ew-message ew-passive" }), () => connectionNote(store)),
      alert(store),
      liveText(store, h("div", { class: "ew-message ew-error", role: "alert" }), () => store.traits._run.value.error),
    ),
  ];
}
