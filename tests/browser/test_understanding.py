"""The lens, explanations, drill-down, groups, fidelity and the playground."""

import re

import numpy as np
from playwright.sync_api import expect
from support.browser import until


def figures(view) -> list[float]:
    return [float(text) for text in view.root.locator(".ew-figure").all_text_contents()]


def shows_lens_of(notebook, view, row: int) -> list[float]:
    attrs = notebook.value(f"{{name: float(value) for name, value in w.neighbors({row}).attrs.items()}}")
    wanted = [attrs[name] for name in ("sigma", "rho") if name in attrs]
    until(lambda: len(shown := figures(view)) == len(wanted) and np.allclose(shown, wanted, rtol=0.006), str(wanted))
    return wanted


def test_a_click_opens_the_lens_which_widens_during_a_drag(notebook, view):
    view.toggle("Names on the map")
    view.click(np.argwhere(view.at_rest().ink())[0][::-1] + np.array([0, 3]))
    [row] = notebook.until("w.selection")
    [narrow] = shows_lens_of(notebook, view, row)
    expect(view.root.get_by_role("img", name="p(j|i)")).to_be_visible()
    lit = (view.at_rest().pixels().sum(axis=2) < 500).sum()
    assert lit > 500, "more is lit than the one selected point"

    view.move_along("Perplexity", 0.8)
    view.page.mouse.down()
    for share in np.linspace(0.8, 1, 8):
        view.move_along("Perplexity", share)
    notebook.until(f"w.perplexity == {view.number('Perplexity').input_value()}")
    assert shows_lens_of(notebook, view, row)[0] > narrow
    view.page.mouse.up()

    view.button("UMAP").click()
    expect(view.root.get_by_role("img", name="v(j|i)")).to_be_visible()
    assert len(shows_lens_of(notebook, view, row)) == 2
    view.button("PCA").click()
    expect(view.panel).to_contain_text("PCA weighs no neighbours")


def test_a_selection_is_explained_and_a_feature_colours_the_map(notebook, view):
    view.legend.nth(1).click()
    view.button("Selection").click()
    expect(view.root.locator(".ew-total").last).to_have_text("100 of 300 rows")
    expect(view.root.locator(".ew-make-up")).to_have_text("bee100")
    expect(view.root.locator(".ew-preview-row").first).to_contain_text("item-299")
    strongest = view.root.locator(".ew-explanation").get_by_role("button", name="AUC").first
    expect(strongest).to_have_accessible_name("a: higher in the selection, AUC 1.00")
    strongest.click()
    notebook.until("w.color == 'a'")
    expect(view.root.locator(".ew-make-up")).to_contain_text("Mean a")


def test_quick_changes_of_selection_are_explained_as_they_end_up(view):
    view.root.evaluate(
        """(root) => {
            const entries = root.querySelectorAll(".ew-legend button");
            for (const kind of [0, 1, 0, 1, 2]) entries[kind].click();
            root.querySelectorAll(".ew-tab")[1].click();
        }"""
    )
    strongest = view.root.locator(".ew-explanation").get_by_role("button", name="AUC").first
    expect(strongest).to_have_accessible_name("b: higher in the selection, AUC 1.00")


def test_an_impossible_request_gets_a_message_and_changes_nothing(notebook, view):
    view.canvas.press("a")
    expect(view.root.locator(".ew-explanation .ew-note")).to_have_text(re.compile("every|all", re.IGNORECASE))
    notebook.execute("w.selection = [1, 2]; before = w.embedding")
    expect(view.status_line).to_contain_text("2 selected")
    view.button("Drill down").click()
    expect(view.root.get_by_role("alert")).to_contain_text("rows")
    assert notebook.value("np.array_equal(w.embedding, before)")


def test_drill_down_nests_and_the_breadcrumb_leads_back(notebook, view):
    notebook.execute("w._paced = False; w.selection = blobs().kind != 'cat'")
    expect(view.status_line).to_contain_text("200 selected")
    whole = view.at_rest().pixels()
    trail = view.root.get_by_role("group", name="Drill-down")
    view.button("Drill down").click()
    expect(trail).to_have_text("All 300 rows200 rows")
    expect(view.legend).to_have_text(["ant100", "bee100"])
    view.legend.nth(1).click()
    view.button("Drill down").click()
    expect(trail).to_have_text("All 300 rows200100 rows")
    view.converged().canvas.press("a")
    notebook.until("w.selection == list(range(1, 300, 3))")
    view.button("All 300 rows").click()
    expect(trail).to_be_hidden()
    expect(view.status_line).to_contain_text("200 selected")
    assert np.array_equal(view.converged().pixels(), whole)


def test_groups_are_named_renamed_selected_and_removed(notebook, view):
    view.legend.nth(2).click()
    view.button("Name…").click()
    view.page.keyboard.type("cats\n")
    notebook.until("[int(row) for row in w.groups.get('cats', [])] == list(range(2, 300, 3))")
    view.button("Clear").click()
    notebook.until("not w.selection")
    view.root.locator(".ew-group .ew-entry").click()
    notebook.until("len(w.selection) == 100")
    view.button("Clear").click()
    view.button("Rename cats").click()
    view.page.keyboard.type("felines\n")
    notebook.until("list(w.groups) == ['felines']")
    view.button("Colour by group").click()
    expect(view.legend.first).to_have_text("felines100")
    view.legend.first.click()
    expect(view.status_line).to_contain_text("100 selected")
    view.button("Colour by").click()
    view.button("Remove felines").click()
    notebook.until("not w.groups")


def shows_mean_fidelity(notebook, view) -> None:
    mean = notebook.value("float(np.nanmean(w.fidelity()))")
    # A mean of tenths can be exactly 0.625, which rounds either way.
    expect(view.status_line).to_contain_text(re.compile(f"mean fidelity ({mean - 1e-6:.2f}|{mean + 1e-6:.2f})"))


def test_fidelity_colours_the_map_and_its_mean_is_in_the_status_line(notebook, view):
    view.color_by("Fidelity")
    shows_mean_fidelity(notebook, view)
    expect(view.root.get_by_role("img", name="Colour bar")).to_be_visible()
    notebook.execute("w.selection = range(150); w.drill_down(); w.wait()")
    expect(view.status_line).to_contain_text("150 rows")
    shows_mean_fidelity(notebook, view)
    expect(view.panel).not_to_contain_text("(missing)")


def test_the_playground_follows_both_sliders_and_the_case(notebook):
    view = notebook.show("w = playground(); w._paced = False; w").converged()
    on_map, in_data, separation = view.root.locator(".ew-silhouette strong").all()

    def assert_figures_are_current():
        truth = notebook.execute(
            "from sklearn.metrics import silhouette_score as score; rows = w.wait().to_frame()",
            "[float(score(x, rows.cluster)) for x in (w.embedding, rows[w.features])]",
        )
        expect(on_map).to_have_text(f"{truth[0]:.2f}")
        expect(in_data).to_have_text(f"{truth[1]:.2f}")
        return shows_lens_of(notebook, view, notebook.value("w._playground['focus']"))

    expect(view.number("Clusters in data")).to_have_value("3")
    at_first = assert_figures_are_current()
    view.slide("Clusters in data", 1)
    notebook.until("w.clusters == 10")
    view.slide("Perplexity", 0.9)
    notebook.until("w.perplexity > 60")
    assert assert_figures_are_current() != at_first

    lesson = view.root.locator(".ew-lesson")
    expect(separation).to_have_text(re.compile(r"0\.9\d|1\.00"))
    notebook.execute("w.groups = {'mine': [0, 1, 2]}")
    expect(lesson).to_contain_text("drops your groups")
    view.root.get_by_role("combobox", name="Case").select_option(label="Pure noise")
    expect(lesson).to_contain_text("one cloud")
    expect(lesson).not_to_contain_text("drops your groups")
    expect(separation).to_have_text(re.compile(r"0\.0\d"))
    view.slide("Clusters in data", 0)
    expect(in_data).to_have_text("–")


def test_the_panel_stays_put_when_selected_rows_join_or_leave_the_map(notebook):
    notebook.execute("gaps = blobs(); gaps.iloc[:10, 0] = np.nan")
    view = notebook.show(
        "w = EmbeddingWidget(gaps, color='kind', missing='drop', selection=range(100)).wait(); w"
    ).converged()
    expect(view.panel).to_contain_text("90 on the map, 10 off it")
    view.button("Colour by").click()
    for features, counted in (("bcd", "100 selected"), ("abcd", "90 on the map, 10 off it")):
        notebook.execute(f"w.features = list({features!r}); w.wait()")
        expect(view.status_line).to_contain_text(counted)
        expect(view.button("Colour by")).to_have_attribute("aria-pressed", "true")
    notebook.execute("w.selection = range(101)")
    expect(view.button("Selection")).to_have_attribute("aria-pressed", "true")
