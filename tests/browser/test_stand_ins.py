"""Pages that behave as the source of Colab and of VS Code says they do. They are not those hosts themselves."""

import re

import comm
import numpy as np
import pytest
from playwright.sync_api import expect
from support.browser import new_page, until
from support.in_kernel import blobs, looping
from support.plain_host import Wire, show

from embedding_widget import EmbeddingWidget

DARK_VS_CODE = """
:root { --jp-layout-color0: white; --jp-ui-font-color1: rgba(0, 0, 0, 0.87); }
body { background: #1f1f1f; color: #ccc; }
#output { background: white; }
"""


@pytest.fixture
def w(monkeypatch):
    monkeypatch.setattr(comm, "create_comm", Wire)
    widget = EmbeddingWidget(blobs(), color="kind", autostart=False)
    yield widget
    widget.close()


def wait_for(page, condition):
    """The page's messages are handled only during a call to the browser."""
    until(lambda: page.evaluate("true") and condition())


def test_the_whole_job_gets_done_where_pushes_are_dropped(page, w):
    wire = w.comm
    wire.drops_pushes = True
    view = show(page, w)
    expect(view.state).to_have_text("Paused")
    view.button("Play").click()
    expect(view.state).to_have_text("Running")
    wire.delivered.clear()
    view.converged()
    assert wire.delivered.count("_frame") > max(wire.delivered.count("_colors"), wire.delivered.count("_scene")) <= 1

    view.type_number("Perplexity", 12)
    expect(view.root.locator(".ew-mark")).to_contain_text("perplexity")
    view.converged().lasso(*view.circle_around("bee"))
    expect(view.button("a: higher in the selection, AUC 1.00")).to_be_visible()
    assert (w.perplexity, set(w.selected.kind), len(w.selected)) == (12, {"bee"}, 100)
    view.button("Drill down").click()
    expect(view.status_line).to_contain_text("100 rows")
    view.converged().button("All 300 rows").click()
    # The selection comes back with the whole map, and turns the panel to its tab.
    expect(view.button("a: higher in the selection, AUC 1.00")).to_be_visible()
    view.button("Colour by").click()
    view.color_by("Clusters")
    expect(view.legend.filter(has_text="a over").first).to_be_visible()


def test_a_dark_vs_code_gets_readable_text_and_sees_the_download(page, w):
    view = show(page, w.wait(), DARK_VS_CODE).converged()
    view.move(view.circle_around("bee")[0])
    view.canvas.press("Enter")
    for element in (view.root.locator(".ew-frame"), view.root.locator(".ew-tooltip")):
        text, ground = element.evaluate("(e) => [getComputedStyle(e).color, getComputedStyle(e).backgroundColor]")
        brightness = [np.mean([int(part) for part in re.findall(r"\d+", color)[:3]]) for color in (text, ground)]
        assert brightness[0] > 200 > 60 > brightness[1]

    page.evaluate("document.body.addEventListener('click', ({target}) => { window.saved ||= target.download; })")
    view.button("Settings").click()
    view.button("Save PNG").click()
    assert page.evaluate("window.saved") == "embedding.png"


def test_a_view_that_is_taken_out_but_never_ended_lets_the_run_pause(page, w):
    view = show(page, looping(w))
    view.button("Play").click()
    expect(view.state).to_have_text("Running")
    page.evaluate("window.output = document.querySelector('#output'); output.remove()")
    wait_for(page, lambda: w.status == "paused")
    page.evaluate("document.body.append(output)")
    wait_for(page, lambda: w.status == "running")


def test_a_mac_gets_its_own_keys(browser, w):
    page = new_page(browser, user_agent="Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)")
    view = show(page, w.wait()).converged()
    expect(view.button("Lasso")).to_have_attribute("title", re.compile("Option subtracts"))
    view.canvas.press("Meta+a")
    wait_for(page, lambda: len(w.selection) == 300)
    view.canvas.dispatch_event("keydown", {"key": "å", "code": "KeyA", "altKey": True, "bubbles": True})
    wait_for(page, lambda: w.selection == [])
    view.canvas.press("Meta+z")
    wait_for(page, lambda: len(w.selection) == 300)
    page.context.close()


def test_one_finger_lassoes_and_two_zoom(browser, w):
    page = new_page(browser, has_touch=True)
    view = show(page, w.wait()).converged()
    box, device = view.canvas.bounding_box(), page.context.new_cdp_session(page)

    def touch(steps):
        for at, fingers in enumerate([*steps, []]):
            points = [{"id": i, "x": box["x"] + x, "y": box["y"] + y} for i, (x, y) in enumerate(fingers)]
            kind = "touchStart" if at == 0 else "touchMove" if points else "touchEnd"
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    centre, radius = view.circle_around("bee")
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    touch(np.clip(centre + radius * np.c_[np.cos(angles), np.sin(angles)], 2, view.size - 2)[:, None].tolist())
    wait_for(page, lambda: w.selection == list(range(1, 300, 3)))
    touch([[(300 - spread, 250), (300 + spread, 250)] for spread in (20, 40, 60)])
    expect(view.button("Reset view")).to_be_visible()
    assert len(w.selection) == 100
    page.context.close()
