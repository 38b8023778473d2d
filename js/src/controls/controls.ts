import { belongsToHost } from "../map/interact/keys";
import type { Store } from "../state/store";
import { type Child, h, span } from "./dom";
import { type IconName, icon } from "./icons";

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

/** Each click of a double click counts on this button. */
export function repeatable(element: HTMLButtonElement): HTMLButtonElement {
  element.toggleAttribute("data-repeats", true);
  return element;
}

/** Not `disabled`, which would take the focus from whoever has just pressed it. */
export function dimmedWhen(store: Store, condition: () => boolean, element: HTMLButtonElement): HTMLButtonElement {
  store.watch(() => element.setAttribute("aria-disabled", String(condition())));
  element.addEventListener("click", (event) => condition() && event.stopImmediatePropagation(), { capture: true });
  return element;
}

/** Dimmed while there is a reason why it cannot work. Hovering or pressing it gives the reason. */
export function refusedWhen(store: Store, reason: () => string | null | undefined, element: HTMLButtonElement) {
  const hint = element.title;
  store.watch(() => (element.title = reason() ?? hint));
  const explain = () => {
    const text = reason();
    if (text) store.alert.value = { text, refusal: true };
  };
  element.addEventListener("click", explain, { capture: true });
  return dimmedWhen(store, () => Boolean(reason()), element);
}

export function pressedWhen(store: Store, condition: () => boolean, element: HTMLButtonElement): HTMLButtonElement {
  store.watch(() => element.setAttribute("aria-pressed", String(condition())));
  return element;
}

/** A row of buttons, of which one is pressed. */
export function segments<Value>(
  store: Store,
  label: string,
  options: readonly (readonly [Value, string])[],
  value: () => Value,
  set: (value: Value) => unknown,
): HTMLElement {
  const segment = ([own, text]: readonly [Value, string]) =>
    pressedWhen(
      store,
      () => value() === own,
      button(text, () => set(own), ""),
    );
  return h(
    "div",
    { class: "ew-segments ew-scale-switch", role: "group", "aria-label": label },
    ...options.map(segment),
  );
}

/** Everything inside needs the kernel, and is disabled without it. */
export function kernelControls(store: Store, className: string, ...children: Child[]): HTMLFieldSetElement {
  const group = h("fieldset", { class: className, role: "none" }, ...children);
  store.watch(() => (group.disabled = !store.connected.value));
  return group;
}

/** Lets a button open and close a popover, which takes the focus and gives it back. */
export function popover(
  store: Store,
  name: Store["ui"]["popover"]["value"],
  opener: HTMLElement,
  content: HTMLElement,
) {
  content.classList.add("ew-popover");
  content.tabIndex = -1;
  opener.addEventListener("click", () => (store.ui.popover.value = store.ui.popover.value === name ? null : name));
  store.watch(() => {
    const open = store.ui.popover.value === name;
    if (!open && content.matches(":focus-within")) opener.focus({ preventScroll: true });
    opener.setAttribute("aria-expanded", String(open));
    content.hidden = !open;
    if (open) (content.querySelector<HTMLElement>("[type=search]") ?? content).focus({ preventScroll: true });
  });
  return content;
}

export function onEnter(input: HTMLInputElement, act: () => void): void {
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || belongsToHost(event)) return;
    event.preventDefault();
    act();
  });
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
