"""The features, their preparation, and maps that were given."""

import re

import numpy as np
from playwright.sync_api import expect


def test_a_text_can_be_ticked_and_an_id_cannot(notebook):
    view = notebook.show("w = EmbeddingWidget(blobs().assign(code=[f'K{7 * row:04}X' for row in range(300)])); w")
    data = view.converged().open_data()
    expect(data.get_by_role("checkbox", name="code")).to_be_disabled()
    data.get_by_role("checkbox", name="note").click()
    notebook.until("w.features[-1] == 'note'")


def test_the_checklist_gives_shares_and_changes_the_features(notebook, view):
    notebook.execute("w.prepare, w.selection = None, [3, 4]")
    data = view.open_data()
    share = notebook.value("float(blobs().a.var() / blobs()[list('abcd')].var().sum())")
    expect(data.locator(".ew-entry").first).to_have_text(f"a{share:.0%}")
    data.get_by_role("checkbox", name="a", exact=True).press("Space")
    notebook.until("list(w.features) == list('bcd') and w.selection == [3, 4]")
    expect(data.locator(".ew-entry").first).to_have_text("a")
    expect(data.get_by_role("checkbox", name="a", exact=True)).to_be_focused()

    notebook.execute("w.features = ['b']")
    expect(data.get_by_role("checkbox", checked=True)).to_have_count(1)
    data.get_by_role("checkbox", name="b", exact=True).click()
    expect(view.root.get_by_role("alert")).to_contain_text("at least one feature")
    expect(data.get_by_role("checkbox", name="b", exact=True)).to_be_checked()

    data.get_by_role("searchbox").fill("KIN")
    expect(data.get_by_role("checkbox")).to_have_count(1)
    data.get_by_role("checkbox").click()
    view.page.keyboard.press("Escape")
    view.button("Colour by").click()
    expect(view.panel.get_by_text("Also a feature")).to_be_visible()
    view.button("Leave it out").click()
    notebook.until("list(w.features) == ['b']")
    expect(view.panel.get_by_text("Also a feature")).to_be_hidden()
    view.open_data().get_by_role("button", name="Reset").click()
    notebook.until("list(w.features) == list('abcd')")


def test_the_popover_says_what_was_done_and_leaves_the_map_in_sight(notebook):
    view = notebook.show("w = EmbeddingWidget(blobs().eval('c = 1000 * c'), color='kind', method='pca'); w")
    data = view.open_data()
    expect(data).to_contain_text("Columns are put on one scale")
    expect(data.locator(".ew-entry", has_text="kind")).to_contain_text("held out as the label")
    expect(data.get_by_role("switch", name="Standardize")).to_be_hidden()
    canvas, popover = view.canvas.bounding_box(), data.bounding_box()
    assert canvas["x"] + canvas["width"] <= popover["x"]

    data.get_by_role("combobox", name="Prepare").select_option(label="None")
    expect(data).to_contain_text("The values are used as they are")
    expect(data.get_by_role("checkbox", name="c", exact=True)).to_have_accessible_description("99% of the distances")
    expect(data.get_by_role("switch", name="Standardize")).to_be_visible()
    assert notebook.value("w.prepare") is None


def test_a_plain_viewer_says_what_it_cannot_do_until_it_has_features(notebook):
    view = notebook.show("w = EmbeddingWidget(plane(), coordinates=['x', 'y'], color='mark'); w").converged()
    lack = re.compile("needs features")
    expect(view.button("Given")).to_have_attribute("aria-pressed", "true")
    expect(view.button("t-SNE")).to_be_disabled()
    view.legend.first.click()
    for name in ("t-SNE", "Drill down", "Select doubtful rows"):
        expect(view.button(name)).to_be_disabled()
        expect(view.button(name)).to_have_attribute("title", lack)
    view.legend.nth(1).click()
    view.button("Row").click()
    expect(view.root.get_by_role("group", name="Row details")).to_contain_text(lack)
    view.open_data().get_by_role("checkbox", name="x", exact=True).click()
    expect(view.button("t-SNE")).to_be_enabled()
    expect(view.root.get_by_role("group", name="Nearest rows").get_by_role("button")).to_have_count(15)


def test_the_layer_of_the_genes_is_named_and_chosen(notebook):
    view = notebook.show(
        "import anndata\n"
        "cells = anndata.AnnData(blobs()[list('abcd')].abs())\n"
        "cells.layers['tenfold'] = 10 * cells.X\n"
        "w = EmbeddingWidget(cells, color='a', method='pca'); w"
    )
    expect(view.panel.get_by_text("Gene values from X")).to_be_visible()
    top = float(view.root.locator(".ew-ticks span").last.inner_text())
    view.open_data().get_by_role("combobox", name="Gene values").select_option("tenfold")
    expect(view.panel.get_by_text(re.compile("Gene values from .*tenfold"))).to_be_visible()
    assert np.isclose(float(view.root.locator(".ew-ticks span").last.inner_text()), 10 * top, rtol=0.01)


def test_the_legend_leaves_out_a_feature_that_repeats_the_label(notebook):
    table = "blobs().assign(code=np.arange(300) % 3)"
    view = notebook.show(f"w = EmbeddingWidget({table}, features=[*'abcd', 'code'], method='pca', color='kind'); w")
    expect(view.panel).to_contain_text("Says the same as the feature “code”")
    view.button("Leave it out").click()
    notebook.until("w.features == list('abcd')")
    expect(view.button("Leave it out")).to_be_hidden()
