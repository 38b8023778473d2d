"""Write the map as one HTML file that needs neither a kernel nor a network.

The page is built from a list of what it may hold, and takes nothing over from the live view's payloads. Its rows are
those on the map, and nothing in it tells of any other row. `Snapshot` in js/src/protocol/page.ts reads it.
"""

import base64
import html
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from importlib.resources import files
from typing import Any

import numpy as np

from .._analysis.clusters import columns_in_names
from .._data.table import Table
from .._data.words import counted, quoted
from .._exploration.cache import same
from .._exploration.color import CLUSTER_COLUMN, FIDELITY, NO_COLOR
from .._exploration.colorings import Colorings
from .._exploration.groups import GROUP_COLUMN
from .._exploration.state import State
from .._methods.checks import flag, optional, text
from .._numeric.arrays import Rows
from .._scene.formatting import label_text
from .._scene.frames import encode_frame, pack_mask
from .._scene.scales import NO_CATEGORY, ColorScale
from .._scene.style import Look
from .._view.payloads import describe_scene
from .files import FilePath, replacing
from .page_parts import page_pictures, page_profile

# The code and styles travel inside the JSON too, so one escape keeps every `</script>` and `<!--` from the parser.
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>TITLE</title>
<style>body { margin: 0; padding: 16px; }</style>
</head>
<body>
<main></main>
<noscript>This map needs JavaScript.</noscript>
<script type="application/json" id="content">CONTENT</script>
<script type="module">
const { code, styles, snapshot } = JSON.parse(document.getElementById("content").textContent);
document.head.append(Object.assign(document.createElement("style"), { textContent: styles }));
const { mountPage } = await import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
mountPage(document.querySelector("main"), snapshot);
</script>
</body>
</html>
"""


def write_page(
    path: FilePath,
    state: State,
    colorings: Colorings,
    look: Look,
    *,
    columns: Any,
    colors: Any,
    profile: object,
    title: object,
) -> str:
    """Return a summary of what went into the page, for its author."""
    heading, level, details = optional(text)("title", title), state.level, state.details
    rows, encoded = level.rows.positions, state.table.encoded_columns
    texts = [name for name, medium in encoded.items() if medium == "text"]
    asked = (details.hover or texts) if columns is None else state.table.lookup.as_list(columns)
    # Pictures that were mapped are a column like any other, once the author names the columns.
    are_implied = details.pictures_were_asked_for and (columns is None or "picture" not in encoded.values())
    has_pictures = are_implied or (details.has_images and state.table.picture_column in asked)
    # An index that has a name was made of a column, and is as private as any other.
    index_names = [name for name in state.table.frame.index.names if not state.table.has_column(name)]
    states = _offered(state, colorings, colors)
    scales = [_of_rows(colorings.scale(each, exact=True), rows, each.coloring.source.computed) for each in states]
    if look.names is False:
        scales = [replace(scale, names=None, broad=None, examples=()) for scale in scales]
    summed_up = None if columns is None else asked
    table, profiled = page_profile(states, colorings, summed_up) if flag("profile", profile) else (None, [])
    snapshot = {
        "title": heading,
        **_method(state),
        "look": asdict(look),
        "frame": encode_frame(level.positions(), sequence=1, map_id=1, coarse=False, sent_at=0),
        "selection": pack_mask(level.selection[rows]),
        "colorings": [_colors(each, scale) for each, scale in zip(states, scales, strict=True)],
        "first": next((at for at, each in enumerate(states) if same(each.color, state.color)), 0),
        "rows": len(rows),
        "numbers": None if rows[-1] == len(rows) - 1 else rows.tolist(),
        "labels": _index_labels(state.table, rows, asked),
        "fields": details.fields(rows, [name for name in asked if name is None or name not in index_names]),
        "images": page_pictures(state) if has_pictures else None,
        "profile": table,
    }
    _write(path, snapshot, heading)
    return _summary(path, snapshot, states, scales, profiled)


def _offered(state: State, colorings: Colorings, colors: Any) -> list[State]:
    """Return a state for each colouring. The names of another column stay only if that is offered too."""
    states = [state] if colors is None else colorings.each_colored(state, colors) or [colorings.colored(state, None)]
    names = state.coloring.names
    is_offered = names.computed == CLUSTER_COLUMN or any(same(each.color, names.given) for each in states)
    unnamed = replace(state.coloring, names=names if is_offered else NO_COLOR)
    return [
        replace(each, coloring=replace(each.coloring, names=unnamed.with_source(each.coloring.source).names))
        for each in states
    ]


def _of_rows(scale: ColorScale, rows: Rows, computed: str | None = None) -> ColorScale:
    """Keep the values and categories of these rows. The ends of a colour bar are values of rows, so they change too."""
    names, broad = (each and _of_rows(each, rows) for each in (scale.names, scale.broad))
    scale = replace(scale, names=names, broad=broad)
    if scale.kind == "none":
        return scale
    if scale.kind != "categories":
        values = scale.values[rows]
        return replace(scale, values=values) if computed == FIDELITY else scale.of_values(values)
    codes = scale.codes[rows]
    used = np.unique(codes[codes != NO_CATEGORY])
    by_category = {name: getattr(scale, name) for name in ("labels", "palette", "separation", "separate", "examples")}
    kept: dict[str, Any] = {name: [items[code] for code in used] for name, items in by_category.items() if items}
    # A given map may lack a cluster's most central row.
    examples = kept.pop("examples", [])
    kept["examples"] = rows.searchsorted(examples).tolist() if np.isin(examples, rows).all() else []
    return replace(scale, codes=np.where(codes == NO_CATEGORY, codes, used.searchsorted(codes)).astype("u2"), **kept)


def _colors(state: State, scale: ColorScale) -> dict[str, Any]:
    source = state.coloring.source
    # The note on a label that only matches a feature would have to name that feature.
    is_feature = source.is_feature and source.twin is None
    about = {"computed": source.computed, "is_feature": is_feature, "gene_source": source.gene_source}
    return replace(scale, can_switch=False, one_batch=()).to_wire() | about


def _method(state: State) -> dict[str, Any]:
    """Return what the page says of how the map was made: the method, its main parameters and the number of features."""
    scene, key = describe_scene(state), state.level.settings.method
    parameters = [
        (control["label"], control["used"])
        for control in scene["controls"]
        if control["kind"] == "slider" and control["place"] == "bar" and key in control["methods"]
        if control["used"] or control["name"] != "global_weight"
    ]
    method = state.level.method
    return {"method": method.label, "given": method.is_given, "parameters": parameters, "features": scene["features"]}


def _index_labels(table: Table, rows: Rows, asked: Sequence[object]) -> list[str] | None:
    """Return None where the labels would say no more than the row numbers."""
    index = table.frame.index[rows]
    private = [level for level, name in enumerate(index.names) if name is not None and name not in asked]
    if len(private) == index.nlevels or np.array_equal(index := index.droplevel(private), rows):
        return None
    return [label_text(label) for label in index]


def _summary(
    path: FilePath, snapshot: Mapping[str, Any], states: list[State], scales: list[ColorScale], profiled: list[str]
) -> str:
    def listing(names: Any) -> str:
        return ", ".join(map(quoted, dict.fromkeys(names))) or "none"

    pictures = sum(url is not None for url in snapshot["images"] or ())
    extras = ["their index labels"] * bool(snapshot["labels"])
    extras += ["their pictures" if pictures == snapshot["rows"] else counted(pictures, "picture")] * bool(pictures)
    lines = [
        f"Wrote {' and '.join([counted(snapshot['rows'], 'row'), *extras])} to {path}.",
        f"Columns: {listing(name for name, _ in snapshot['fields'])}.",
        f"Colours: {listing(scale.name for scale in scales if scale.kind != 'none')}.",
    ]
    if selected := int(states[0].level.selection[states[0].level.rows.positions].sum()):
        lines.append(f"It opens with your selection of {counted(selected, 'row')}.")
    if snapshot["profile"]:
        lines.append(f"The profile sums up: {listing(profiled)}.")
    # Groups may have been kept from clusters, under the clusters' names.
    made_up = (CLUSTER_COLUMN, GROUP_COLUMN) if states[0].clusters_asked else (CLUSTER_COLUMN,)
    layers = [
        layer
        for each, scale in zip(states, scales, strict=True)
        for source, own in ((each.coloring.source, scale), (each.coloring.names, scale.named))
        if own and source.computed in made_up
        for layer in filter(None, (own, own.broad))
    ]
    names = [label for layer in layers for label in layer.labels]
    names += [row["name"] for row in snapshot["profile"]["table"]["rows"]] if snapshot["profile"] else []
    if spoken_of := columns_in_names(states[0].table, names):
        lines.append(f"The names on the map speak of: {listing(spoken_of)}.")
    return "\n".join(lines)


def _write(path: FilePath, snapshot: Mapping[str, Any], title: str | None) -> None:
    static = files("embedding_widget") / "static"
    content = {
        "code": (static / "widget.js").read_text("utf-8"),
        "styles": (static / "widget.css").read_text("utf-8"),
        "snapshot": snapshot,
    }
    data = json.dumps(content, default=_as_base64, allow_nan=False, separators=(",", ":"))
    head, tail = _PAGE.split("CONTENT")
    page = head.replace("TITLE", html.escape(title or "Embedding")) + data.replace("<", "\\u003c") + tail
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _as_base64(buffer: bytes | memoryview) -> dict[str, str]:
    return {"base64": base64.b64encode(buffer).decode()}
