"""Colours, legends, search and notices."""

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from support.browser import until

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_legend_counts_highlights_and_selects(notebook, view):
    expect(view.legend).to_have_text(["ant100", "bee100", "cat100"])

    def bright(kind: str) -> int:
        return int((np.abs(view.at_rest().pixels() - view.color_of(kind)).sum(axis=2) < 70).sum())

    assert bright("ant") > 100
    view.legend.nth(1).hover()
    assert bright("ant") == 0 < bright("bee")
    view.legend.nth(1).click()
    notebook.until("w.selection == list(range(1, 300, 3))")
    view.legend.nth(2).click(modifiers=["Shift"])
    notebook.until("sorted(set(w.selected.kind)) == ['bee', 'cat']")


def test_three_hundred_categories_scroll_and_filter(notebook):
    view = notebook.show("w = EmbeddingWidget(blobs(600), color=[f'k{i % 300}' for i in range(600)], method='pca'); w")
    expect(view.legend).to_have_count(300)
    assert view.root.bounding_box()["height"] < 650
    view.root.get_by_role("searchbox", name="Filter the legend").fill("K299")
    view.legend.click()
    notebook.until("w.selection == [299, 599]")


def test_the_picker_searches_thousands_of_columns_and_leaves_the_run_alone(notebook):
    view = notebook.show(
        "genes = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4000))).add_prefix('gene')\n"
        "w = EmbeddingWidget(genes, method='pca', color=None).wait()\n"
        "statuses = []; w.observe(statuses.append, 'status'); w"
    ).converged()
    plain = view.pixels()
    view.color_by("gene3999")
    assert notebook.value("(w.color, statuses)") == ("gene3999", [])
    expect(view.root.get_by_role("img", name="Colour bar")).to_be_visible()
    assert not np.array_equal(view.at_rest().pixels(), plain)

    view.page.keyboard.type("gene1234\n")
    notebook.until("w.color == 'gene1234'")
    view.page.keyboard.press("ArrowDown")
    expect(view.root.get_by_role("option", name="gene0", exact=True)).to_be_attached()
    expect(view.root.get_by_role("option", selected=True)).to_have_text("gene1234")
    view.page.keyboard.press("ArrowUp")
    view.page.keyboard.press("Enter")
    notebook.until("w.color is None")
    until(lambda: np.array_equal(view.pixels(), plain))


def test_dates_get_a_colour_bar(notebook):
    view = notebook.show(
        "EmbeddingWidget(blobs().assign(day=pd.date_range('2020-02-01', periods=300)), color='day', method='pca')"
    )
    expect(view.root.locator(".ew-ticks span")).to_contain_text(["2020-02", "2020-11"])


def test_what_a_colour_bar_cannot_show_is_counted_and_can_be_selected(notebook):
    view = notebook.show(
        "rows = blobs().assign(fare=np.r_[[np.nan] * 5, 9000, np.linspace(0, 1, 294)], same=3.5, empty=np.nan)\n"
        "w = EmbeddingWidget(rows, features=list('abcd'), color='fare', method='pca'); w"
    )
    above = view.legend.filter(has_text="above")
    above.click()
    selection = notebook.until("w.selection")
    assert 5 in selection
    expect(above.locator(".ew-count")).to_have_text(str(len(selection)))
    view.legend.filter(has_text="(missing)").click()
    notebook.until("w.selection == [0, 1, 2, 3, 4]")
    for column, entry in [("same", "3.5300"), ("empty", "(missing)300")]:
        notebook.execute(f"w.selection = []; w.color = {column!r}")
        expect(view.legend).to_have_text([entry])
        expect(view.root.get_by_role("img", name="Colour bar")).to_have_count(0)


def test_a_pile_is_larger_and_says_so_and_a_long_text_leaves_room(notebook):
    view = notebook.show(
        "rows = pd.DataFrame({'x': [0.0] * 2500 + [1, 2], 'y': [0.0] * 2500 + [1, 0]})\n"
        "rows = rows.assign(kind=['many'] * 2500 + ['one', 'other'], long='word ' * 200, more='text ' * 200, end='z')\n"
        "EmbeddingWidget(rows, features=['x', 'y'], color='kind', hover=['long', 'more', 'end'], method='pca',"
        " opacity=1, height=300)"
    ).converged()
    view.toggle("Names on the map")
    pixels = view.at_rest().pixels()
    many, one = ((np.abs(pixels - view.color_of(kind)).sum(axis=2) < 40).sum() for kind in ("many", "one"))
    assert many > 5 * one > 0
    view.move(view.centre_of("many"))
    expect(view.tooltip).to_contain_text("word word")
    expect(view.tooltip.get_by_text("and 2,499 more rows here")).to_be_in_viewport(ratio=0.99)


def test_appearance_follows_the_settings(notebook, view):
    named = view.ink().sum()
    view.toggle("Names on the map")
    automatic = view.at_rest().pixels()
    unnamed = view.ink().sum()
    assert not np.array_equal(named, unnamed)

    view.button("Settings").click()
    view.type_number("Point size", 14)
    view.type_number("Opacity", 0.5)
    notebook.until("(w.point_size, w.opacity) == (14, 0.5)")
    assert view.at_rest().ink().sum() > 1.3 * unnamed
    view.button("Automatic point size").click()
    view.button("Automatic opacity").click()
    notebook.until("(w.point_size, w.opacity) == (None, None)")
    assert np.array_equal(view.at_rest().pixels(), automatic)

    notebook.execute("w.height = 300")
    expect(view.canvas).to_have_js_property("height", 300)


def test_search_treats_what_is_typed_as_plain_text(notebook, view):
    view.button("Search").click()
    box = view.root.get_by_role("searchbox", name="Search rows")
    expect(box).to_be_focused()
    box.fill("(17)")
    notebook.until("w.selection == [17]")
    box.fill("item-299")
    notebook.until("w.selection == [1]")
    box.fill(".*")
    expect(view.root.get_by_text("No row matches")).to_be_visible()


def test_notices_are_quiet_and_dropped_rows_keep_their_positions(notebook):
    view = notebook.show(
        "gaps = blobs(); gaps.iloc[0, 0] = np.nan\n"
        "w = EmbeddingWidget(gaps, color='kind', method='pca', missing='drop'); w"
    ).converged()
    notices = notebook.value("w.notices")
    expect(view.root.get_by_text(notices[0])).to_be_hidden()
    view.status_line.get_by_role("button", name="notice").click()
    expect(view.root.get_by_role("listitem")).to_have_text(notices)
    expect(view.legend.first).to_have_text("ant99")
    view.canvas.press("a")
    notebook.until("w.selection == list(range(1, 300))")


def test_pictures_and_markup_show_as_they_are(notebook):
    view = notebook.show(
        f"rows = blobs(30).assign(kind={MARKUP!r}, note={MARKUP!r} + ' long' * 60).rename(index=lambda _: {MARKUP!r})\n"
        "pictures = np.random.default_rng(0).random((30, 8, 8))\n"
        "w = EmbeddingWidget(rows, color='kind', hover=['note'], images=pictures, method='pca', point_size=12); w"
    ).converged()
    expect(view.legend).to_have_text([f"{MARKUP}30"])
    view.toggle("Names on the map")
    view.move(np.argwhere(view.at_rest().ink())[0][::-1] + np.array([0, 4]))
    expect(view.tooltip.get_by_role("img")).to_be_visible()
    expect(view.tooltip).to_contain_text(f"{MARKUP} long long")
    assert view.tooltip.bounding_box()["width"] <= 320
    notebook.execute(f"w.selection = [1, 2, 3]; w.name_selection({MARKUP!r})")
    expect(view.panel.get_by_role("img", name="Picture of")).to_have_count(3)
    expect(view.root.locator("img[src=x]")).to_have_count(0)


def test_the_saved_png_holds_the_map_and_its_legend(view):
    view.button("Settings").click()
    with view.page.expect_download() as download:
        view.button("Save PNG").click()
    saved = np.asarray(Image.open(download.value.path()).convert("RGB"), dtype=int)
    width, height = (2 * view.size).round().astype(int)
    caption = 2 * 19  # One line says that Global is on.
    assert saved.shape[0] == height + caption
    for kind in ("ant", "bee", "cat"):
        matches = np.abs(saved - view.color_of(kind)).sum(axis=2) < 70
        assert matches[:, :width].sum() > 400
        assert matches[:, width:].sum() > 100


def test_the_view_follows_the_theme(notebook, view):
    assert np.median(view.pixels()) == 255
    try:
        notebook.set_theme("JupyterLab Dark")
        until(lambda: np.median(view.pixels()) < 40, "a dark map")
    finally:
        notebook.set_theme("JupyterLab Light")
    until(lambda: np.median(view.pixels()) == 255, "a light map")
