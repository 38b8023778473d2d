/** The methods' parameters, each drawn from the kernel's description of it. */
import { computed, untracked } from "@preact/signals-core";
import { linearTrack, logTrack } from "../map/geometry/track";
import type { Control, SliderControl } from "../protocol/wire";
import type { Store } from "../state/store";
import { choice, toggle } from "./controls";
import { div, h, liveText, shownWhen } from "./dom";
import { slider } from "./slider";
import { waitsFor } from "./waiting";

const LINEAR_STEPS = 100;

function trackOf({ low, high, log, step, whole }: SliderControl) {
  return log ? logTrack(low, high, whole) : linearTrack(low, high, step ?? (whole ? 1 : (high - low) / LINEAR_STEPS));
}

/** `current` follows the description, whose ends and options change with the data. */
function input(store: Store, current: () => Control): HTMLElement {
  const { name, label, kind } = current();
  const set = (value: unknown) => store.set(name, value);
  const described = <Kind>() => current() as Extract<Control, { kind: Kind }>;
  if (kind === "flag") return toggle(store, label, () => store.wanted(name).value as boolean, set).element;
  if (kind === "choice") {
    const options = () => described<"choice">().options.map(({ value, label }) => [value, label] as const);
    return choice(store, { label, options, value: () => store.wanted(name).value as string, set }).element;
  }
  return slider(store, {
    label,
    track: () => trackOf(described<"slider">()),
    limits: () => described<"slider">(),
    value: () => store.wanted(name).value as number,
    used: () => (store.requests.wish(name) ? null : described<"slider">().used),
    set,
  });
}

function parameter(store: Store, first: Control): HTMLElement {
  const { _scene, method } = store.traits;
  const current = () => _scene.value.controls.find(({ name }) => name === first.name) ?? first;
  const reason = () => _scene.value.disabled[first.name];
  const field = input(store, current);
  const element = h(
    "fieldset",
    { class: "ew-parameter", role: "none" },
    field,
    liveText(store, div("ew-note"), reason),
  );
  store.watch(() => (element.disabled = reason() !== undefined));
  waitsFor(store, (request) => request.type === "set" && request.name === first.name, field);
  // Clusters, neighbours and fidelity read the distances under any method.
  const always = () => first.place === "clusters" || (first.place === "data" && current().methods.length > 0);
  return shownWhen(store, () => always() || current().methods.includes(method.value), element);
}

/** Whether two of its method's sliders come before it in the bar. The style sheet decides where it shows. */
function isSpare(control: Control, controls: readonly Control[]): boolean {
  const inBar = controls.filter(({ place, methods }) => place === "bar" && methods.includes(control.methods[0]));
  return inBar.indexOf(control) >= 2;
}

/** Each control is built once, so that an update from the kernel never interrupts a drag. */
export function parameters(store: Store, place: Control["place"]): HTMLElement {
  const element = div("ew-contents");
  const controls = computed(() => store.traits._scene.value.controls);
  const built = new Set<string>();
  store.watch(() => {
    for (const control of controls.value) {
      const spare = isSpare(control, controls.value);
      if (built.has(control.name) || !(control.place === place || (spare && place === "settings"))) continue;
      const field = untracked(() => parameter(store, control));
      field.classList.toggle("ew-spare", spare);
      element.append(field);
      built.add(control.name);
    }
  });
  return element;
}
