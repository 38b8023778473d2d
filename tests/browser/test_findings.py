"""The number of clusters, their names, the profile, conditions, the histogram and the review of labels."""

import numpy as np
from playwright.sync_api import expect
from support.browser import until
from support.in_kernel import blobs
from support.map_view import MapView

from embedding_widget import EmbeddingWidget

# Notes the names that were last written on a canvas, with their places.
SPY_ON_NAMES = """() => {
  if (window.written) return;
  const { fillText, drawImage } = CanvasRenderingContext2D.prototype;
  window.written = [];
  CanvasRenderingContext2D.prototype.drawImage = function (source, ...rest) {
    if (source instanceof HTMLCanvasElement) window.written = [];
    return drawImage.call(this, source, ...rest);
  };
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    window.written.push([text.replaceAll("\\u00a0", " "), x, y]);
    return fillText.call(this, text, x, y);
  };
}"""


def written(view):
    return {text: (x, y) for text, x, y in view.page.evaluate("window.written")}


def test_broad_names_give_way_on_zooming_and_a_double_click_renames_one(notebook):
    notebook.page.evaluate(SPY_ON_NAMES)
    view = notebook.show("w = EmbeddingWidget(blobs()[list('abcd')], n_clusters=12, color='c').wait(); w").converged()
    table = notebook.value("w.cluster()[['name', 'parent']].to_dict('list')")
    broad = set(table["parent"])
    until(lambda: set(written(view)) == broad, "the broad names")

    name = table["parent"][0]
    view.move(written(view)[name])
    expect(view.tooltip).to_contain_text("Its most central row")
    view.page.mouse.down()
    view.page.mouse.up()
    notebook.until(f"w.selection == np.flatnonzero(w.to_frame().map_parent == {name!r}).tolist()")
    view.page.keyboard.press("Escape")

    box = view.canvas.bounding_box()
    view.page.mouse.dblclick(*(np.array([box["x"], box["y"]]) + written(view)[name]).tolist(), delay=20)
    view.page.keyboard.type("mine")
    view.page.keyboard.press("Enter")
    until(lambda: "mine" in written(view), "the new name")
    assert notebook.value("({name: len(rows) for name, rows in w.groups.items()}, w.selection)") == ({"mine": 100}, [])

    view.page.keyboard.press("+")
    until(lambda: len(written(view)) > len(broad), "the fine names")


def test_the_profile_follows_the_count_and_selects_and_colours(notebook):
    view = notebook.show("w = EmbeddingWidget(blobs(), features=list('abcd'), method='pca'); w")
    count = view.root.get_by_role("spinbutton", name="Number of clusters")
    expect(count).to_have_value(str(notebook.value("len(w.cluster())")))
    view.button("Profile").click()
    profile = view.root.get_by_role("group", name="Profile")
    names = profile.locator("tbody th:visible")
    count.fill("3")
    count.press("Enter")
    notebook.until("w.n_clusters == 3")
    expect(names).to_have_text(notebook.value("w.cluster().name.tolist()"))

    names.nth(1).click()
    notebook.until("w.selection == np.flatnonzero(w.to_frame().map_cluster == 1).tolist()")
    profile.get_by_role("button", name="a", exact=True).click()
    notebook.until("w.color == 'a'")
    expect(names.first).to_have_text(notebook.value("w.profile().a.idxmax()"))
    profile.get_by_role("combobox", name="Add a column").fill("kind")
    profile.get_by_role("option", name="kind").click()
    expect(profile.get_by_role("button", name="kind = bee", exact=True)).to_be_visible()
    view.button("Colour by").click()
    view.type_number("Resolution", 3)
    expect(names).to_have_count(by_resolution := notebook.until("w.n_clusters is None and len(w.cluster())"))
    for typed, wanted in (("2", 2), ("", None)):
        count.fill(typed)
        count.press("Enter")
        notebook.until(f"w.n_clusters == {wanted}")
    expect(count).to_have_value(str(by_resolution))


def test_conditions_are_completed_and_combined_and_a_range_is_brushed(notebook, view):
    view.button("Search").click()
    view.page.keyboard.type("ki")
    view.root.get_by_role("option", name="kind").wait_for()
    view.page.keyboard.press("Tab")
    search = view.root.get_by_role("searchbox", name="Search rows")
    search.fill("kind = b")
    view.root.get_by_role("option", name="bee").click()
    search.press("Enter")
    notebook.until("w.selection == list(range(1, 300, 3))")
    view.button("Within").click()
    search.fill("c > 0")
    notebook.until("w.selected.equals(blobs().query('kind == \"bee\" and c > 0'))")
    search.fill("kinds = bee")
    expect(view.root.locator(".ew-search output")).to_contain_text("'kind'")

    notebook.execute("w.selection = []; w.color = 'a'")
    view.page.keyboard.press("Escape")
    bar = view.root.get_by_role("img", name="Colour bar")
    bar.wait_for()
    box = bar.bounding_box()
    view.page.mouse.move(box["x"] + box["width"] / 2, box["y"])
    view.page.mouse.down()
    view.page.mouse.move(box["x"] + box["width"] + 5, box["y"], steps=3)
    view.page.mouse.up()
    notebook.until("w.selection == list(range(1, 300, 3))")


def test_doubtful_labels_are_decided_by_key_and_by_mouse(notebook):
    view = notebook.show(
        "rows = blobs(); rows.iloc[[0, 4, 6], 4] = 'cat'; w = EmbeddingWidget(rows, method='pca', color='kind'); w"
    )
    first, _, third = notebook.value("w.audit('kind')[['position', 'suggested']].head(3).to_numpy().tolist()")
    view.button("Select doubtful rows").click()
    expect(view.button("Accept all 3")).to_be_visible()
    view.button("Keep").nth(1).click()
    expect(view.button("Accept the other 2")).to_be_visible()
    view.canvas.focus()
    for key in "ako":
        view.page.keyboard.press(key)
    view.page.keyboard.type("ankh")
    view.page.keyboard.press("Enter")
    notebook.until(f"dict(w.corrections[['position', 'new']].to_numpy()) == {dict([first, (third[0], 'ankh')])}")
    expect(view.button("Keep").nth(1)).to_have_attribute("aria-pressed", "true")
    assert notebook.value("w.selection") == [0, 4, 6]
    view.page.keyboard.press("Control+z")
    notebook.until("len(w.corrections) == 1")
    expect(view.button("Accept the other 1")).to_be_visible()


def test_the_review_turns_the_page_and_completes_a_label(notebook):
    view = notebook.show(
        "rows = blobs(3000); rows.iloc[0:180:3, 4] = 'cat'; w = EmbeddingWidget(rows, method='pca', color='kind'); w"
    )
    view.button("Select doubtful rows").click()
    view.button("Accept").last.click()
    expect(view.root.get_by_text("Rows 51–60 of 60")).to_be_visible()
    expect(view.button("Accept")).to_have_count(10)
    view.page.keyboard.press("o")
    view.page.keyboard.type("be")
    view.page.keyboard.press("Enter")
    notebook.until("sorted(w.corrections.new) == ['ant', 'bee']")


def pictured():
    rows = blobs()
    shades = np.array([[255, 0, 255], [0, 255, 0], [0, 255, 255]], np.uint8)[np.arange(len(rows)) % 3]
    return rows, np.broadcast_to(shades[:, None, None], (len(rows), 8, 8, 3))


def pixels_like(view, color):
    return np.argwhere(np.abs(view.pixels() - color).sum(axis=2) < 40)[:, ::-1]


def test_pictures_stand_for_their_rows_and_make_a_gallery(notebook):
    view = notebook.show(
        "shades = np.array([[255, 0, 255], [0, 255, 0], [0, 255, 255]], np.uint8)[np.arange(300) % 3]\n"
        "images = np.tile(shades[:, None, None], (1, 8, 8, 1))\n"
        "w = EmbeddingWidget(blobs(), method='pca', color='kind', images=images); w._names = False; w"
    ).converged()
    until(lambda: len(pixels_like(view, [0, 255, 0])) > 2 * 34**2, "several pictures of bees")
    view.click(pixels_like(view.at_rest(), [0, 255, 0])[40] + 2)
    notebook.until("w.selected.kind.tolist() == ['bee']")
    notebook.execute("w.selection = range(60)")
    view.button("60 selected").click()
    expect(view.root.locator(".ew-gallery img")).to_have_count(50)
    view.toggle("Pictures on the map")
    until(lambda: len(pixels_like(view, [0, 255, 0])) == 0, "the dots")


def test_a_page_has_the_profile_the_pictures_and_both_layers_of_names(page, tmp_path):
    rows, images = pictured()
    widget = EmbeddingWidget(rows, features=list("abcd"), images=images, n_clusters=12).wait()
    widget.to_html(tmp_path / "map.html", profile=True, colors=["map_cluster", "a"])
    clusters = widget.cluster()
    widget.close()
    page.add_init_script(f"({SPY_ON_NAMES})()")
    page.goto((tmp_path / "map.html").as_uri())
    view = MapView(page.locator(".embedding-widget"))
    until(lambda: len(pixels_like(view, [0, 255, 0])) > 34**2, "a picture")
    view.button("Profile").click()
    profile = view.root.get_by_role("group", name="Profile")
    profile.get_by_role("button", name="a", exact=True).click()
    expect(view.root.get_by_role("img", name="Colour bar").first).to_be_visible()
    until(lambda: set(written(view)) == set(clusters.parent), "the broad names")
    profile.get_by_role("button", name=clusters.name[3], exact=True).click()
    expect(view.button(f"{clusters['size'][3]} selected")).to_be_visible()
