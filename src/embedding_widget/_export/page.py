"""The map as one HTML file that needs neither a kernel nor a network."""

import base64
import html
import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from .files import FilePath, replacing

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


def write_page(path: FilePath, snapshot: Mapping[str, Any], title: str | None) -> None:
    static = files("embedding_widget") / "static"
    content = {
        "code": (static / "widget.js").read_text("utf-8"),
        "styles": (static / "widget.css").read_text("utf-8"),
        "snapshot": snapshot,
    }
    text = json.dumps(content, default=_as_base64, allow_nan=False, separators=(",", ":"))
    head, tail = _PAGE.split("CONTENT")
    page = head.replace("TITLE", html.escape(title or "Embedding")) + text.replace("<", "\\u003c") + tail
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _as_base64(buffer: bytes | memoryview) -> dict[str, str]:
    return {"base64": base64.b64encode(buffer).decode()}
