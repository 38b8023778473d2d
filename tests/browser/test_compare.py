"""Maps side by side."""

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from support.browser import until
from support.map_view import MapView

MAIN = "w = EmbeddingWidget(blobs(), color='kind', opacity=1).wait(); w._names = False"


def compare(notebook, arguments):
    """The whole view, and each of its maps with the legend of the whole."""
    view = notebook.show(f"{MAIN}; c = w.compare({arguments}).wait(); c").converged()
    maps = [MapView(pane) for pane in view.root.locator(".ew-pane").all()]
    for each in maps:
        each.color_of = view.color_of
    return view, maps


def count_of(one, category):
    return (np.abs(one.pixels() - one.color_of(category)).sum(axis=2) < 40).sum()


def test_a_lasso_and_a_hover_in_one_map_show_in_the_others_and_a_click_adopts(notebook):
    view, (first, second) = compare(notebook, "perplexity=[20, 60]")
    expect(view.legend).to_have_count(3)
    expect(second.root).to_contain_text("perplexity = 60, global weight 0.4")
    expect(second.root).to_contain_text("local 0.")

    before = second.pixels()
    first.move(first.centre_of("bee"))
    expect(view.tooltip).to_have_count(1)
    second.wait_for_change(before)

    first.lasso(*first.circle_around("bee"))
    notebook.until("w.selection == list(range(1, 300, 3))")
    view.button("Colour by").click()
    view.at_rest()
    assert count_of(second, "bee") > 300
    assert count_of(second, "ant") == 0

    view.button("Use perplexity = 60, global weight 0.4").click()
    expect(view.button("In use: perplexity = 60, global weight 0.4")).to_be_visible()
    assert notebook.value("(w.perplexity, np.allclose(w.embedding, c.maps[1].embedding, atol=1e-4))") == (60, True)

    cells = notebook.cell_count
    second.canvas.press("x")
    second.canvas.press("Escape")
    notebook.until("w.selection == []")
    assert notebook.cell_count == cells


def test_a_split_greys_the_other_rows_and_shares_the_camera(notebook):
    view, maps = compare(notebook, "split='kind'")
    for one, own in zip(maps, ("ant", "bee", "cat"), strict=True):
        assert [kind for kind in ("ant", "bee", "cat") if count_of(one, kind) > 0] == [own]

    maps[1].canvas.press("a")
    notebook.until("w.selection == list(range(1, 300, 3))")
    maps[1].canvas.press("Escape")
    view.at_rest()

    before = maps[2].centre_of("cat")
    shift = np.sign(maps[2].size / 2 - before) * 15
    maps[0].drag([(100, 100), 100 + shift], "Control")
    np.testing.assert_allclose(maps[2].at_rest().centre_of("cat"), before + shift, atol=0.5)

    view.button("Settings").click()
    with view.page.expect_download() as download:
        view.button("Save PNG").click()
    assert Image.open(download.value.path()).width > 2 * sum(one.size[0] for one in maps)


def test_each_colouring_has_its_legend_also_after_a_reload(notebook):
    view, _ = compare(notebook, "color=['kind', 'a']")
    notebook.reload()
    view.bring_into_view()
    expect(view.root.get_by_role("img", name="Colour bar")).to_have_count(1)
    view.legend.filter(has_text="cat").click()
    until(lambda: notebook.value("w.selection") == list(range(2, 300, 3)))


def test_a_split_by_groups_gains_and_renames_maps_as_the_groups_change(notebook):
    view = notebook.show(
        "w = EmbeddingWidget(blobs(), method='pca', groups={'one': [0], 'two': [1]})\nw.compare(split='map_group')"
    )
    captions = view.root.locator(".ew-pane-caption strong")
    notebook.execute("w.rename_group('one', 'first')")
    expect(captions).to_have_text(["Group = first", "Group = two"])
    notebook.execute("w.groups = 'kind'")
    expect(captions).to_have_text(["Group = ant", "Group = bee", "Group = cat"])
    notebook.execute("w.remove_group('bee')")
    expect(captions).to_have_text(["Group = ant", "Group = cat"])
