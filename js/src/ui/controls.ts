import { nudged, type Track } from "../geometry/track";
import type { Store } from "../state/store";
import { throttled } from "../state/timing";
import { type Child, div, h, span, uniqueId } from "./dom";
import { type IconName, icon } from "./icons";

const DRAG_INTERVAL_MS = 70;
const ARROWS: Record<string, 1 | -1> = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };

export function button(label: string, onclick: () => unknown, className = "ew-button"): HTMLButtonElement {
  return h("button", { type: "button", class: className, onclick }, label);
}

export function iconButton(name: IconName, label: string, onclick: () => unknown, hint = label): HTMLButtonElement {
  return h(
    "button",
    { type: "button", class: "ew-icon-button", "aria-label": label, title: hint, onclick },
    icon(name),
  );
}

export function pressedWhen(store: Store, condition: () => boolean, element: HTMLButtonElement): HTMLButtonElement {
  store.watch(() => element.setAttribute("aria-pressed", String(condition())));
  return element;
}

/** Everything inside needs the kernel, and is disabled without it. */
export function kernelControls(store: Store, className: string, ...children: Child[]): HTMLFieldSetElement {
  const group = h("fieldset", { class: className, role: "none" }, ...children);
  store.watch(() => (group.disabled = !store.connected.value));
  return group;
}

/** Lets a button open and close a popover, which takes the focus and gives it back. */
export function popover(store: Store, name: Store["popover"]["value"], opener: HTMLElement, content: HTMLElement) {
  content.classList.add("ew-popover");
  content.tabIndex = -1;
  opener.addEventListener("click", () => (store.popover.value = store.popover.value === name ? null : name));
  store.watch(() => {
    const open = store.popover.value === name;
    if (!open && content.matches(":focus-within")) opener.focus({ preventScroll: true });
    opener.setAttribute("aria-expanded", String(open));
    content.hidden = !open;
    if (open) (content.querySelector<HTMLElement>("[type=search]") ?? content).focus({ preventScroll: true });
  });
  return content;
}

/** Inside a cell JupyterLab cancels what Enter does to a text field, so neither `change` nor `submit` follows. */
function onEnter(input: HTMLInputElement, act: () => void): void {
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    act();
  });
}

interface SliderOptions {
  label: string;
  track: () => Track;
  value: () => number;
  set: (value: number) => void;
}

/** A range with a number box. It acts during the drag, and until that ends it ignores what the kernel echoes. */
export function slider(store: Store, { label, track, value, set }: SliderOptions): HTMLElement {
  const id = uniqueId();
  const range = h("input", { type: "range", id, min: 0, "aria-label": label });
  const box = h("input", { type: "number", step: "any", class: "ew-number", "aria-label": `${label} value` });
  const sender = throttled(DRAG_INTERVAL_MS, set);
  let shown = value();
  let dragging = false;
  let typing = false;

  function show(number: number): void {
    shown = number;
    range.max = String(track().steps);
    if (!dragging) range.value = String(track().position(number));
    range.setAttribute("aria-valuetext", String(number));
    range.style.setProperty("--ew-filled", String(range.valueAsNumber / track().steps));
    if (!typing) box.value = String(Number(number.toPrecision(6)));
  }

  function choose(number: number): void {
    const changed = number !== shown;
    typing = false;
    show(number);
    if (changed) sender.push(number);
  }

  function endDrag(): void {
    if (!dragging) return;
    sender.flush();
    dragging = false;
    show(value());
  }

  function nudge(event: KeyboardEvent): void {
    event.preventDefault();
    choose(nudged(track(), shown, ARROWS[event.key]));
  }

  function commit(): void {
    if (typing) choose(Number.isFinite(box.valueAsNumber) ? box.valueAsNumber : shown);
  }

  range.addEventListener("pointerdown", () => (dragging = true));
  for (const type of ["pointerup", "pointercancel", "blur"]) range.addEventListener(type, endDrag);
  range.addEventListener("input", () => choose(track().value(range.valueAsNumber)));
  range.addEventListener("keydown", (event) => event.key in ARROWS && nudge(event));
  box.addEventListener("keydown", (event) => (event.key === "ArrowUp" || event.key === "ArrowDown") && nudge(event));
  box.addEventListener("input", () => (typing = true));
  box.addEventListener("blur", commit);
  onEnter(box, commit);
  store.watch(() => {
    const current = value();
    track();
    if (!dragging) show(current);
  });
  return div("ew-slider", h("label", { for: id }, label), range, box);
}

export function toggle(store: Store, label: string, value: () => boolean, set: (on: boolean) => void) {
  const input: HTMLInputElement = h("input", { type: "checkbox", role: "switch", onchange: () => set(input.checked) });
  store.watch(() => (input.checked = value()));
  return { input, element: h("label", { class: "ew-field" }, span("", label), input) };
}

interface ChoiceOptions {
  label: string;
  options: () => (readonly [value: string, text: string])[];
  value: () => string;
  set: (value: string) => void;
}

export function choice(store: Store, { label, options, value, set }: ChoiceOptions) {
  const input: HTMLSelectElement = h("select", { "aria-label": label, onchange: () => set(input.value) });
  let listed = "";
  store.watch(() => {
    // Replacing the options would close a list that is open.
    const wanted = JSON.stringify(options());
    if (wanted !== listed) input.replaceChildren(...options().map(([key, text]) => new Option(text, key)));
    listed = wanted;
    input.value = value();
  });
  return { input, element: h("label", { class: "ew-field" }, span("", label), span("ew-select", input, icon("down"))) };
}

/** A one-line form for a name. `done` gets null if the user backs out. */
export function nameForm(label: string, initial: string, done: (name: string | null) => void): HTMLFormElement {
  const input = h("input", { type: "text", "aria-label": label, placeholder: label, value: initial, required: true });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    done(input.value.trim());
  };
  const onkeydown = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    done(null);
  };
  queueMicrotask(() => {
    input.focus({ preventScroll: true });
    input.select();
  });
  const save = h("button", { class: "ew-button ew-primary" }, "Save");
  const form = h("form", { class: "ew-name-form", onsubmit, onkeydown }, input, save);
  onEnter(input, () => form.requestSubmit());
  return form;
}
