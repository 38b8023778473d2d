/** Fitting into the page around the view. */
import { resolveColor } from "../map/render/theme";
import type { Store } from "../state/store";
import { h } from "./dom";

/** Light text means a dark page. Every host sets a text colour, while each names its themes in its own way. */
function isDark(host: HTMLElement): boolean {
  const color = resolveColor(getComputedStyle(host).color);
  return 0.3 * (color >> 16) + 0.6 * ((color >> 8) & 255) + 0.1 * (color & 255) > 128;
}

export function followTheme(store: Store, host: HTMLElement, root: HTMLElement): void {
  const update = () => {
    if (!store.ui.visible.peek()) return;
    root.classList.toggle("ew-dark", isDark(host));
    store.ui.restyles.value++;
  };
  const observer = new MutationObserver(update);
  for (const element of [document.documentElement, document.body]) observer.observe(element, { attributes: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", update, { signal: store.lifetime });
  store.lifetime.addEventListener("abort", () => observer.disconnect());
  store.on([store.ui.visible], update);
}

export function followVisibility(store: Store, root: HTMLElement): void {
  let inView = false;
  const update = () => (store.ui.visible.value = inView && !document.hidden);
  const observer = new IntersectionObserver((entries) => {
    inView = entries[entries.length - 1].isIntersecting;
    update();
  });
  observer.observe(root);
  document.addEventListener("visibilitychange", update, { signal: store.lifetime });
  store.lifetime.addEventListener("abort", () => observer.disconnect());
}

/** The kernel puts a picture beneath the widget for readers without a kernel. It is hidden while this view exists. */
export function stillHider(store: Store): HTMLElement {
  const style = h("style");
  store.watch(() => {
    const still = `.ew-still-${CSS.escape(store.traits._scene.value.id)}`;
    const rule = `${still},.jp-OutputArea-child:has(${still}):not(:has(.embedding-widget)){display:none!important}`;
    if (style.textContent !== rule) style.textContent = rule;
  });
  return style;
}
