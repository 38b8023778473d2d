import { signal } from "@preact/signals-core";
import { nudged, type Track } from "../map/geometry/track";
import type { Store } from "../state/store";
import { throttled } from "../state/timing";
import { boxText, type Limits, readTyped } from "../state/typed";
import { onEnter } from "./controls";
import { div, h, liveText, uniqueId } from "./dom";

const DRAG_INTERVAL_MS = 70;
const NOTE_MS = 6000;
const ARROWS: Record<string, 1 | -1> = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };

type Holder = "pointer" | "key";

interface SliderOptions {
  label: string;
  track: () => Track;
  limits: () => Limits;
  value: () => number;
  /** The value that the map uses, which is lower if the data has too few rows. It is null while that is not known. */
  used?: () => number | null;
  set: (value: number) => void;
}

/** A range with a number box. It acts while it is held, and until it is let go it ignores the kernel. */
export function slider(store: Store, { label, track, limits, value, used, set }: SliderOptions): HTMLElement {
  const id = uniqueId();
  const range = h("input", { type: "range", id, min: 0, "aria-label": label });
  // Not type="number", which drops what it cannot read before anyone can object: "3,5" becomes 35.
  const box = h("input", {
    type: "text",
    role: "spinbutton",
    inputmode: "decimal",
    autocomplete: "off",
    class: "ew-number",
    "aria-label": `${label} value`,
  });
  const remark = signal<string | undefined>(undefined);
  let remarkTimer: ReturnType<typeof setTimeout> | undefined;
  const sender = throttled(DRAG_INTERVAL_MS, set);
  let shown = value();
  let heldBy: Holder | null = null;
  let typing = false;

  function show(number: number): void {
    shown = number;
    range.max = String(track().steps);
    if (heldBy !== "pointer") range.value = String(track().position(number));
    range.setAttribute("aria-valuetext", String(number));
    range.style.setProperty("--ew-filled", String(range.valueAsNumber / track().steps));
    box.setAttribute("aria-valuenow", String(number));
    if (!typing) box.value = boxText(number);
  }

  function choose(number: number): void {
    const changed = number !== shown;
    typing = false;
    remark.value = undefined;
    show(number);
    if (changed) sender.push(number);
    if (!heldBy) sender.flush();
  }

  function hold(holder: Holder): void {
    heldBy = holder;
    store.requests.scrub(true);
  }

  function release(holder: Holder): void {
    if (heldBy !== holder) return;
    sender.flush();
    heldBy = null;
    store.requests.scrub(false);
    show(value());
  }

  function nudge(event: KeyboardEvent): void {
    event.preventDefault();
    if (event.repeat) hold("key");
    const typed = typing ? readTyped(box.value, limits()).value : undefined;
    choose(nudged(track(), typed ?? shown, ARROWS[event.key]));
  }

  function commit(): void {
    if (!typing) return;
    const typed = readTyped(box.value, limits());
    choose(typed.value ?? shown);
    remark.value = typed.note;
    clearTimeout(remarkTimer);
    remarkTimer = setTimeout(() => (remark.value = undefined), NOTE_MS);
  }

  function onBoxKey(event: KeyboardEvent): void {
    if (event.key === "ArrowUp" || event.key === "ArrowDown") nudge(event);
    if (event.key !== "Escape" || !typing) return;
    event.stopPropagation();
    choose(shown);
  }

  range.addEventListener("pointerdown", () => hold("pointer"));
  for (const type of ["pointerup", "pointercancel", "blur"]) range.addEventListener(type, () => release("pointer"));
  for (const input of [range, box]) {
    for (const type of ["keyup", "blur"]) input.addEventListener(type, () => release("key"));
  }
  range.addEventListener("input", () => choose(track().value(range.valueAsNumber)));
  range.addEventListener("keydown", (event) => event.key in ARROWS && nudge(event));
  box.addEventListener("keydown", onBoxKey);
  box.addEventListener("input", () => (typing = true));
  box.addEventListener("blur", commit);
  onEnter(box, commit);
  store.watch(() => {
    const current = value();
    track();
    if (!heldBy) show(current);
  });
  const clamped = () => {
    const inForce = boxText(used?.() ?? value());
    return inForce !== boxText(value()) && `The map uses ${inForce}`;
  };
  const note = liveText(store, h("output", { class: "ew-box-note" }), () => remark.value ?? clamped());
  return div("ew-slider", h("label", { for: id }, label), range, box, note);
}
