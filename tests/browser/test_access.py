"""Keyboards, narrow screens and screen readers."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "js/node_modules/axe-core/axe.min.js"


@pytest.fixture
def violations(notebook):
    if not AXE.exists():
        pytest.skip("axe-core is missing: run `npm ci` in js/.")
    notebook.page.evaluate(AXE.read_text("utf-8") + ";0")

    def scan() -> list[str]:
        found = notebook.page.evaluate("async () => (await axe.run('.embedding-widget')).violations")
        return [f"{rule['id']}: {node['html']} {node['failureSummary']}" for rule in found for node in rule["nodes"]]

    return scan


@pytest.mark.parametrize("theme", ["JupyterLab Light", "JupyterLab Dark"])
def test_axe_finds_nothing_in_any_panel(notebook, violations, theme):
    notebook.set_theme(theme)
    try:
        view = notebook.show("w = EmbeddingWidget(blobs(), color='kind', perplexity=500).wait(); w").converged()
        notebook.execute("w.selection = [0]; w.name_selection('one')")
        expect(view.root.get_by_role("img", name="p(j|i)")).to_be_visible()
        view.button("Settings").click()
        assert violations() == []
        notebook.execute("w.selection = range(0, 300, 3)")
        expect(view.root.locator(".ew-explanation button").first).to_be_attached()
        view.status_line.get_by_role("button", name="notice").click()
        assert violations() == []
        view.button("Table").click()
        view.root.locator("tbody th").first.click()
        expect(view.root.locator(".ew-neighbor").first).to_be_visible()
        expect(view.open_data().get_by_role("checkbox").first).to_be_visible()
        assert violations() == []
        view.button("Colour by").click()
        view.button("Search").click()
        assert violations() == []
        view.root.get_by_role("combobox", name="Colour by").press("ArrowDown")
        expect(view.panel.get_by_role("option", name="kind")).to_be_visible()
        assert violations() == []
    finally:
        notebook.set_theme("JupyterLab Light")


def test_the_keyboard_alone_is_enough_and_its_keys_stay_in_the_view(notebook, view):
    keys, cells = view.page.keyboard, notebook.cell_count

    def tab_to(control) -> None:
        for _ in range(15):
            keys.press("Tab")
            if control.evaluate("(control) => control.matches(':focus')"):
                return
        pytest.fail(f"Tab does not reach {control}")

    view.button("t-SNE").focus()
    tab_to(view.slider("Perplexity"))
    keys.press("ArrowRight")
    notebook.until("w.perplexity == 31")
    tab_to(view.button("Settings"))
    keys.press("Enter")
    tab_to(view.slider("Exaggeration"))
    keys.press("Escape")
    expect(view.button("Settings")).to_be_focused()

    tab_to(view.canvas)
    keys.press("Enter")
    notebook.until("len(w.selection) == 1")
    keys.press("a")
    notebook.until("len(w.selection) == 300")
    for key in ("+", "+", "ArrowLeft", "a"):
        view.at_rest()
        keys.press(key)
    notebook.until("len(w.selection) < 300")
    keys.press("0")
    expect(view.button("Reset view")).to_be_hidden()
    keys.press("b")
    expect(view.button("Box")).to_have_attribute("aria-pressed", "true")
    keys.press("Escape")

    tab_to(view.legend.first)
    keys.press("ArrowDown")
    keys.press("Enter")
    notebook.until("w.selection == list(range(1, 300, 3))")
    assert notebook.cell_count == cells


@pytest.mark.parametrize("widget", ["EmbeddingWidget(blobs(), color='kind', method='umap')", "playground()"])
def test_everything_fits_and_works_at_480_pixels(notebook, violations, widget):
    view = notebook.show(f"w = {widget}.wait(); w.layout.width = '480px'; w").converged()
    view.lasso_left_half()
    notebook.until("w.selection")
    expect(view.open_data().get_by_role("checkbox").first).to_be_visible()
    assert violations() == []
    data, whole = view.open_data().bounding_box(), view.root.bounding_box()
    assert data["x"] > whole["x"]
    assert data["y"] > whole["y"]
    view.button("Settings").click()
    sticking_out = view.root.evaluate(
        """(root) => {
            const {left, right} = root.getBoundingClientRect();
            return [...root.querySelectorAll("button, input, select, canvas, .ew-status > *")]
                .filter((part) => {
                    const box = part.getBoundingClientRect();
                    return box.width > 0 && (box.left < left || box.right > right);
                })
                .map((part) => part.outerHTML);
        }"""
    )
    assert view.root.bounding_box()["width"] == 480
    assert view.size[0] > 470
    assert sticking_out == []
    assert violations() == []


@pytest.mark.parametrize("selection", ["range(10, 200)", "range(200)"])
def test_the_status_line_shows_each_figure_whole_or_not_at_all(notebook, selection):
    notebook.execute("gaps = blobs(); gaps.iloc[:10, 0] = np.nan")
    view = notebook.show(f"w = EmbeddingWidget(gaps).wait(); w.selection = {selection}; w").converged()
    cut_at = view.root.evaluate(
        """(root) => Array.from({length: 60}, (_, step) => 360 + 10 * step).filter((width) => {
            root.style.width = `${width}px`;
            return [...root.querySelectorAll(".ew-status > *, .ew-course > *")].some((part) => {
                const box = part.getBoundingClientRect(), room = part.parentElement.getBoundingClientRect();
                return box.width > 0 && box.top < room.bottom && box.right > room.right + 1;
            });
        })"""
    )
    assert cut_at == []
    expect(view.status_line.get_by_text("iteration")).to_be_in_viewport()
