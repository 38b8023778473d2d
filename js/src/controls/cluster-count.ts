/** The box always shows the number of clusters. Typing asks for that many, and emptying it lets Resolution decide. */
import { signal } from "@preact/signals-core";
import type { Store } from "../state/store";
import { readTyped } from "../state/typed";
import { onEnter } from "./controls";
import { h, liveText } from "./dom";
import { waitsFor } from "./waiting";

const STEPS: Record<string, number | undefined> = { ArrowUp: 1, ArrowDown: -1 };

export function clusterCount(store: Store): HTMLElement {
  const count = () => store.wanted("n_clusters").value ?? store.traits._run.value.clusters;
  const remark = signal<string | undefined>(undefined);
  let typing = false;

  function show(): void {
    const shown = String(count() ?? "");
    if (!typing) box.value = shown;
    box.setAttribute("aria-valuenow", shown);
  }

  function commit(step = 0): void {
    if (!typing && !step) return;
    const { value, note } = readTyped(box.value, { least: 1, most: null, whole: true });
    typing = false;
    remark.value = note;
    if (value !== undefined) store.set("n_clusters", Math.max(1, value + step));
    else if (box.value.trim() === "") store.set("n_clusters", null);
    show();
  }

  const box = h("input", {
    type: "text",
    role: "spinbutton",
    inputmode: "numeric",
    autocomplete: "off",
    class: "ew-number",
    oninput: () => (typing = true),
    onblur: () => {
      commit();
      remark.value = undefined;
    },
    onkeydown: (event: KeyboardEvent) => {
      if (event.key === "Escape") {
        typing = false;
        show();
      }
      if (!STEPS[event.key]) return;
      event.preventDefault();
      commit(STEPS[event.key]);
    },
  });
  onEnter(box, commit);
  store.watch(show);
  const note = liveText(store, h("output", { class: "ew-box-note" }), () => remark.value);
  const element = h(
    "label",
    { class: "ew-field", title: "Type how many clusters you want, or empty it to go by Resolution" },
    "Number of clusters",
    box,
    note,
  );
  return waitsFor(store, (request) => request.type === "set" && request.name === "n_clusters", element);
}
