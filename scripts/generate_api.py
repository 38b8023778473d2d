"""Write docs/reference/api.md from the docstrings. With --check, fail if that page is not current."""

import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from embedding_widget import EmbeddingWidget, playground, score
from embedding_widget._jupyter.analysis_methods import AnalysisMethods
from embedding_widget._jupyter.export_methods import ExportMethods
from embedding_widget._jupyter.linked_maps import LinkedMaps
from embedding_widget._jupyter.run_methods import RunMethods
from embedding_widget._methods.checks import Choice, Number
from embedding_widget._methods.settings import PARAMETERS

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "api.md"
OPENING = """<!-- scripts/generate_api.py writes this page from the docstrings. -->

# API

The public names are `EmbeddingWidget`, `playground`, `score`, `__version__` and the [estimators](estimators.md)
`TSNE`, `UMAP` and `PCA`. A row number is always a position in `data`, also in a drill-down.
"""
TRAITS = """## Traits

They can be set, observed and linked. A bad value raises `TraitError` and leaves the run as it was. A value too large
for the data stays in the trait, and the map uses the most that fits. Observers of `status` may run in the background.

| Trait | Default | |
|---|---|---|"""


def one_line(text: str) -> str:
    return " ".join(text.split())


def prose(member: Any) -> Iterator[str]:
    """Turn a docstring in numpy's style into Markdown."""
    for block in (inspect.getdoc(member) or "").replace("``", "`").split("\n\n"):
        if block.startswith(">>>"):
            continue
        if block.startswith("Parameters\n"):
            entries = re.findall(r"^(\w+) : (.*)((?:\n +.*)*)", block, re.MULTILINE)
            lines = (f"| `{name}` | {kind} | {one_line(text)} |" for name, kind, text in entries)
            yield "\n".join(["| Argument | Takes | |", "|---|---|---|", *lines])
        elif block.startswith("Returns\n"):
            _, _, kind, text = block.split("\n", 3)
            yield f"Returns a {kind}:\n{textwrap.dedent(text)}"
        else:
            yield textwrap.dedent(block)


def call(name: str, member: Any) -> str:
    if isinstance(member, property):
        return name
    plain = [each.replace(annotation=each.empty) for each in inspect.signature(member).parameters.values()]
    arguments = str(inspect.Signature([each for each in plain if each.name != "self"])).replace("Ellipsis", "...")
    return f"{'await ' * inspect.iscoroutinefunction(member)}{name}{arguments}"


def entries(members: dict[str, Any]) -> Iterator[str]:
    for name, member in members.items():
        if not name.startswith("_") and (isinstance(member, property) or inspect.isfunction(member)):
            yield f"### `{call(name, member)}`"
            yield from prose(member)


def traits() -> Iterator[str]:
    defaults = EmbeddingWidget.__init__.__kwdefaults__
    for name, trait in sorted(EmbeddingWidget.class_traits().items()):
        if not name.startswith("_") and trait.this_class.__module__.startswith("embedding_widget"):
            default, rule = defaults.get(name), PARAMETERS[name].rule if name in PARAMETERS else None
            text = f"{trait.help} It is {rule}." if isinstance(rule, Choice | Number) else trait.help
            yield f"| `{name}` | {'' if default is None else f'`{default!r}`'} | {text} |"


def blocks() -> Iterator[str]:
    yield from (OPENING.strip(), "## EmbeddingWidget", *prose(EmbeddingWidget), "\n".join([TRAITS, *traits()]))
    sections = {
        "The run": {**vars(RunMethods), "close": EmbeddingWidget.close},
        "Results and comparisons": vars(EmbeddingWidget),
        "Analyses": vars(AnalysisMethods),
        "Exports": vars(ExportMethods),
        "What `compare` returns": {name: getattr(LinkedMaps, name) for name in ("maps", "wait", "plot")},
        "Functions": {"score": score, "playground": playground},
    }
    for title, members in sections.items():
        yield from (f"## {title}", *entries(dict(members)))


if __name__ == "__main__":
    text = "\n\n".join(blocks()) + "\n"
    if "--check" not in sys.argv:
        PAGE.write_text(text, encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != text:
        sys.exit(f"{PAGE.name} is not current. Run `make generated`.")
