/** The drawer under the map: the selection as rows or as pictures, and the profile. */
import { button, iconButton, pressedWhen } from "../controls/controls";
import { div, h, shownWhen } from "../controls/dom";
import type { Store } from "../state/store";
import type { DrawerTab } from "../state/ui";
import { profile } from "./profile";
import { rows } from "./rows";

/** Makes a button open and close the list of rows. */
export function drawerOpener(store: Store, element: HTMLButtonElement): HTMLButtonElement {
  const { drawer } = store.ui;
  const isOpen = () => drawer.value === "rows" || drawer.value === "pictures";
  const first = () => (store.traits._scene.value.has_pictures ? "pictures" : "rows");
  element.title = "List these rows under the map";
  element.addEventListener("click", () => (drawer.value = isOpen() ? null : first()));
  store.watch(() => element.setAttribute("aria-expanded", String(isOpen())));
  return element;
}

export function drawer(store: Store): HTMLElement {
  const open = store.ui.drawer;
  const tab = (name: DrawerTab, label: string, isOffered: () => boolean) => {
    const element = button(label, () => (open.value = name), "ew-tab");
    return shownWhen(
      store,
      isOffered,
      pressedWhen(store, () => open.value === name, element),
    );
  };
  const [listed, profiled] = [rows(store), profile(store)];
  const onProfile = (is: boolean, element: HTMLElement) =>
    shownWhen(store, () => (open.value === "profile") === is, element);
  const element = h(
    "div",
    { class: "ew-drawer", role: "group" },
    div(
      "ew-drawer-bar",
      div(
        "ew-tabs",
        tab("profile", "Profile", () => store.hasProfile.value),
        tab("rows", "Rows", () => true),
        tab("pictures", "Pictures", () => store.traits._scene.value.has_pictures),
      ),
      onProfile(false, listed.tools),
      onProfile(true, profiled.tools),
      iconButton("close", "Close the table", () => (open.value = null)),
    ),
    onProfile(false, listed.content),
    onProfile(true, profiled.content),
  );
  store.watch(() => (element.ariaLabel = open.value === "profile" ? "Profile" : "Table of rows"));
  shownWhen(store, () => open.value, element);
  store.on([open], () => {
    if (open.value) element.scrollIntoView({ block: "nearest" });
    else store.ui.inspectedRow.value = null;
  });
  return element;
}
