/** One row's details, for the tooltip and for a selection of one. */

import { type Child, div, span, swatch, thumbnail } from "../controls/dom";
import type { RowDetails } from "../protocol/wire";
import { cssColor } from "../state/coloring";
import { formatColorValue } from "../state/format";
import type { PlacedRows } from "../state/placed";
import type { Store } from "../state/store";

export function placedCard({ labels, novelty }: PlacedRows, place: number): HTMLElement {
  return div(
    "ew-row",
    div("ew-row-title", span("", labels[place] ?? String(place)), span("ew-row-number", "New row")),
    div("ew-fields", span("ew-quiet", "novelty"), span("", novelty[place].toFixed(2))),
  );
}

/** Without `details`, it shows what the view knows by itself: the row's number and its colour's value. */
export function rowCard(store: Store, row: number, details: RowDetails | undefined): HTMLElement {
  const coloring = store.coloring.value;
  const position = store.position(row);
  const label = details?.label ?? String(position);
  const fields = details?.fields ?? [];
  const field = (name: string, ...value: Child[]) => [span("ew-quiet", name), span("", ...value)];
  // The kernel's wording of the colour's value is the better one: it knows the column's type.
  const colorText = fields.find(([name]) => name === coloring.name)?.[1] ?? formatColorValue(coloring, row);
  const color = swatch(cssColor(store.colors.value[row] ?? 0));
  return div(
    "ew-row",
    div("ew-row-title", label !== String(position) && span("", label), span("ew-row-number", `Row ${position}`)),
    thumbnail(details?.image ?? null, `Picture of row ${position}`),
    div(
      "ew-fields",
      ...(coloring.name === null ? [] : field(coloring.name, color, colorText)),
      ...fields.flatMap(([name, text]) => (name === coloring.name ? [] : field(name, text))),
    ),
  );
}
