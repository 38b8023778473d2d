import inspect
import re
import runpy
from pathlib import Path

import pytest
from ipywidgets import DOMWidget, Widget
from matplotlib import pyplot
from support.sample_files import write_sample_files

import embedding_widget

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def samples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page)], ids=lambda page: page.name)
def test_the_code_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sample_files(tmp_path)
    script = tmp_path / "samples.py"
    script.write_text("\n".join(samples(page)), encoding="utf-8")
    try:
        runpy.run_path(str(script))
    finally:
        Widget.close_all()
        pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_every_public_name_is_documented():
    widget = embedding_widget.EmbeddingWidget
    own = {name for name in set(dir(widget)) - set(dir(DOMWidget)) if not name.startswith("_")}
    members = {name: getattr(widget, name) for name in own - set(widget.class_traits())}
    public = members | {name: getattr(embedding_widget, name) for name in embedding_widget.__all__}
    assert not [name for name, member in public.items() if not inspect.getdoc(member)]
    page = (ROOT / "docs" / "reference" / "api.md").read_text(encoding="utf-8")
    names = {*public, *own}
    assert not [name for name in names if not re.search(rf"\b{name}\b", page)]
