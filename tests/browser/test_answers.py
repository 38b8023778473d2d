"""Clusters, explanations, the table of rows, neighbours, new rows and doubtful labels."""

import re

import numpy as np
from playwright.sync_api import expect
from support.browser import until


def test_clusters_follow_the_drag_and_become_groups_that_merge(notebook, view):
    view.color_by("Clusters")
    view.type_number("Resolution", 0.1)
    expect(view.legend.locator(".ew-count")).to_have_text(["100"] * 3)
    slices = view.root.get_by_role("img", name="slice of a continuum")
    expect(slices).to_have_count(0)

    view.move_along("Resolution", 0.2)
    view.page.mouse.down()
    view.move_along("Resolution", 0.85)
    notebook.until(f"w.resolution == {view.number('Resolution').input_value()} > 3")
    separate = notebook.value("w.cluster().separate.tolist()")
    expect(view.legend).to_have_count(len(separate))
    expect(slices).to_have_count(separate.count(False))
    assert separate.count(False) > 3
    view.page.mouse.up()

    view.type_number("Resolution", 0.1)
    expect(view.legend).to_have_count(3)
    first, second, third = notebook.value("w.cluster().name.tolist()")
    view.legend.first.focus()
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        view.page.keyboard.press(key)
    notebook.until(f"list(w.groups) == [{second!r}]")
    view.button("Keep all as groups").click()
    expect(view.root.get_by_role("combobox", name="Colour by")).to_have_value(re.compile("group", re.IGNORECASE))
    view.button(f"Rename {third}").click()
    view.page.keyboard.type(first)
    view.button("Merge").click()
    expect(view.legend.locator(".ew-count")).to_have_text(["200", "100"])
    assert notebook.value("list(w.groups)") == [first, second]


def test_explanations_are_by_kind_and_versus_a_group_and_stay_put(notebook):
    view = notebook.show(
        "rows = blobs(); rows['note'] = [f'{word} was seen by day {i}' for i, word in enumerate(rows.kind + 's')]\n"
        "w = EmbeddingWidget(rows, method='pca', groups='kind'); w.selection = rows.kind == 'bee'; w"
    )
    entries = view.root.locator(".ew-explanation .ew-entry")
    expect(entries.filter(has_text="kind = bee")).to_contain_text("100% vs 0%")
    expect(entries.filter(has_text="“bees”")).to_contain_text("100% vs 0%")
    view.root.get_by_role("combobox", name="Versus").select_option("cat")
    marker = view.button("b: lower in the selection, AUC 0.00")
    marker.wait_for()
    before = marker.bounding_box()
    marker.click()
    expect(view.root.get_by_role("img", name="Colour bar")).to_be_in_viewport()
    assert marker.bounding_box() == before
    expect(marker).to_be_focused()


def test_the_drawer_pages_sorts_and_leads_to_neighbours(notebook, view):
    notebook.execute("w.prepare, w.selection = None, range(120)")
    size = view.converged().size
    view.button("120 selected").click()
    drawer = view.root.get_by_role("group", name="Table of rows")
    labels = drawer.locator("tbody th")
    expect(labels.locator(".ew-position")).to_have_text([str(row) for row in range(50)])
    labels = labels.locator(".ew-position + span")
    expect(labels).to_have_text([f"item-{300 - row}" for row in range(50)])
    assert np.array_equal(view.size, size)
    drawer.get_by_role("button", name="c", exact=True).dblclick()
    by_c = notebook.value("blobs()[:120].sort_values('c', ascending=False).index.tolist()")
    expect(labels).to_have_text(by_c[:50])
    view.button("Next page").dblclick()
    expect(labels).to_have_text(by_c[100:])
    expect(view.button("Next page")).to_be_disabled()

    before = view.at_rest().pixels()
    labels.first.hover()
    view.wait_for_change(before)
    labels.first.click()
    nearest = notebook.value(
        f"((blobs()[list('abcd')] - blobs().loc[{by_c[100]!r}, list('abcd')].astype(float)) ** 2)"
        ".sum(axis=1).pow(0.5).nsmallest(16)[1:].to_dict()"
    )
    listed = view.root.get_by_role("group", name="Nearest rows").get_by_role("button")
    expect(listed).to_contain_text(list(nearest))
    shown = [float(text) for text in listed.locator(".ew-count").all_text_contents()]
    assert np.allclose(shown, list(nearest.values()), atol=0.006)
    assert notebook.value("len(w.selection)") == 120
    view.page.keyboard.press("Escape")
    expect(view.button("Neighbours")).to_be_hidden()

    notebook.execute("w.selection = [7, 8]")
    expect(labels).to_have_count(2)


def test_new_rows_are_marked_where_they_belong(notebook):
    view = notebook.show("w = EmbeddingWidget(plane(), method='pca', color='mark', opacity=1); w._names = False; w")
    first, second = view.converged().centre_of("first"), view.centre_of("second")
    before = view.pixels()
    notebook.execute("w.place(pd.DataFrame({'x': [0.0], 'y': [0.0]}, index=['middle']))")
    view.wait_for_change(before)
    changed = np.argwhere(np.abs(view.at_rest().pixels() - before).sum(axis=2) > 100)[:, ::-1]
    assert np.allclose(changed.mean(axis=0), (first + second) / 2, atol=2)
    view.move((first + second) / 2)
    expect(view.tooltip).to_contain_text("middleNew row")
    view.button("Remove").click()
    until(lambda: np.array_equal(view.pixels(), before), "the mark to go")


def test_the_legend_selects_doubtful_rows_and_changes_a_colour(notebook):
    view = notebook.show(
        "rows = blobs(); rows.iloc[[0, 4], 4] = 'cat'; w = EmbeddingWidget(rows, method='pca', color='kind'); w"
    )
    view.root.get_by_label("Colour of bee").fill("#123456")
    until(lambda: view.color_of("bee").tolist() == [0x12, 0x34, 0x56], "the new colour")
    assert notebook.value("w.palette['bee']") == "#123456"
    view.toggle("Names on the map")
    notebook.until("w._names is False")
    view.button("Select doubtful rows").click()
    notebook.until("w.selection == [0, 4]")
