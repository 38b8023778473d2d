/** Building elements. Strings always become text nodes, so nothing from a user's data is ever read as markup. */
import type { Store } from "../state/store";

export type Child = Node | string | null | undefined | false;
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>;

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

function build<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value as EventListener);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag: keyof SVGElementTagNameMap, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function div(className: string, ...children: Child[]): HTMLDivElement {
  return h("div", { class: className }, ...children);
}

export function span(className: string, ...children: Child[]): HTMLSpanElement {
  return h("span", { class: className }, ...children);
}

/** Text that is cut short where it does not fit, and shown whole on hover. */
export function clipped(text: string): HTMLSpanElement {
  return h("span", { class: "ew-clipped", title: text }, text);
}

export function swatch(color: string): HTMLSpanElement {
  const dot = span("ew-swatch");
  dot.style.background = color;
  return dot;
}

/** Pictures come as data URLs. Anything else could make a stand-alone page call out to the network. */
export function thumbnail(url: string | null, alt: string): Child {
  return url?.startsWith("data:image/") && h("img", { src: url, alt });
}

let ids = 0;
const ID_PREFIX = `ew-${Math.random().toString(36).slice(2)}`;

/** Each widget on a page loads its own copy of this module, so a counter alone would repeat. */
export function uniqueId(): string {
  return `${ID_PREFIX}-${ids++}`;
}

export function shownWhen<E extends HTMLElement>(store: Store, condition: () => unknown, element: E): E {
  store.watch(() => {
    element.hidden = !condition();
  });
  return element;
}

/** An element whose text follows signals, and which is hidden while it has none. */
export function liveText(store: Store, element: HTMLElement, text: () => string | null | undefined | false) {
  store.watch(() => {
    const value = text() || "";
    // Writing the same text again would have a screen reader repeat it.
    if (element.textContent !== value) element.textContent = value;
    element.hidden = !value;
  });
  return element;
}
