/** The start of just one label stands for it. Anything else is a new label. */
function completed(typed: string, labels: string[]): string {
  const begun = labels.filter((label) => label.toLowerCase().startsWith(typed.toLowerCase()));
  return begun.length === 1 ? begun[0] : typed;
}

/** Accepting, keeping or replacing the label of a doubtful row, in its line of the table. */
import { button, kernelControls, nameForm } from "../controls/controls";
import { div, fill, h, uniqueId } from "../controls/dom";
import { keyName } from "../controls/platform";
import type { Review, Reviewing } from "../protocol/wire";
import type { Store } from "../state/store";

export function reviewCells(
  store: Store,
  row: number,
  { old, suggested, decided }: Review,
  { labels }: Reviewing,
  afterLast: () => void,
) {
  function decide(label: string): void {
    // The next row gets the keys, so that a list can be worked through without the mouse.
    const next = cell.closest("tr")?.nextElementSibling?.querySelector<HTMLElement>(".ew-verdicts button");
    store.command({ type: "correct", row, label }).then(() => next || afterLast());
    (next ?? cell.closest<HTMLElement>(".ew-table"))?.focus();
  }

  function askForLabel(): void {
    const form = nameForm("Another label", "", (label) => {
      fill(cell, verdicts);
      if (label) decide(completed(label, labels));
      else other.focus();
    });
    const offered = h("datalist", { id: uniqueId() }, ...labels.map((label) => new Option(label)));
    form.querySelector("input")?.setAttribute("list", offered.id);
    fill(cell, form, offered);
  }

  function verdict(text: string, key: string, isChosen: boolean, act: () => void): HTMLButtonElement {
    const element = button(text, act);
    Object.assign(element, { ariaPressed: String(isChosen), ariaKeyShortcuts: key, title: `${text} (${key})` });
    return element;
  }

  const isOther = decided !== null && decided !== old && decided !== suggested;
  const accept = verdict("Accept", "A", decided === suggested, () => decide(suggested));
  const other = verdict("Other…", "O", isOther, askForLabel);
  const keep = verdict("Keep", "K", decided === old, () => decide(old));
  const verdicts = kernelControls(store, "ew-verdicts", accept, keep, other);
  const cell = h("td", { onclick: (event: Event) => event.stopPropagation() }, verdicts);
  const label = (text: string, isDropped: boolean) =>
    h("td", { class: "ew-label" }, div(isDropped ? "ew-dropped" : "", text));
  return [label(old, decided !== null && decided !== old), label(isOther ? decided : suggested, decided === old), cell];
}

/** The verdicts of the first row that has none yet. */
function firstUndecided(table: HTMLElement): HTMLElement | null {
  return table.querySelector('.ew-verdicts:not(:has([aria-pressed="true"]))');
}

/** A, K and O press the buttons of the row that has the focus, or else of the first that is undecided. */
export function reviewKeys(event: KeyboardEvent, table: HTMLElement): void {
  const target = event.target as Element;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, select, form")) return;
  if (!["a", "k", "o"].includes(keyName(event)) || !table.querySelector(".ew-verdicts")) return;
  event.preventDefault();
  event.stopPropagation();
  const verdicts = target.closest("tr")?.querySelector(".ew-verdicts") ?? firstUndecided(table);
  verdicts?.querySelector<HTMLElement>(`[aria-keyshortcuts="${keyName(event)}" i]`)?.click();
}
