"""A slip of the hand loses nothing, and the view says what it did with it."""

import numpy as np
from playwright.sync_api import expect

# Holds the view's messages as a host does while a cell runs, until `release()`.
HOLD_MESSAGES = """
held = []
w.comm.on_msg(held.append)
def release():
    w.comm.on_msg(w._handle_msg)
    for message in held:
        w._handle_msg(message)
"""


def slow_double_click(control, between) -> None:
    """Two clicks on one spot, between which the view has time to change."""
    mouse = control.page.mouse
    control.hover()
    for count in (1, 2):
        mouse.down(click_count=count)
        mouse.up(click_count=count)
        between()


def test_a_double_click_acts_once_and_edits_can_be_undone(notebook, view):
    keys = view.page.keyboard
    notebook.execute(
        "w._paced = False\n"
        "for name, rows in dict(one=[1, 2], two=[3, 4], three=range(100, 300)).items():\n"
        "    w.selection = rows; w.name_selection(name)"
    )
    expect(view.status_line).to_contain_text("200 selected")
    view.button("Colour by").click()
    slow_double_click(view.button("Remove one"), expect(view.button("Remove one")).to_be_hidden)
    keys.press("Control+z")
    notebook.until("list(w.groups) == ['one', 'two', 'three']")
    keys.press("Control+Shift+z")
    notebook.until("list(w.groups) == ['two', 'three']")

    view.button("Clear").click()
    notebook.until("not w.selection")
    expect(view.button("Undo")).to_have_attribute("title", "Undo the selection (Ctrl+Z)")
    view.button("Undo").click()
    expect(view.status_line).to_contain_text("200 selected")

    trail = view.root.get_by_role("group", name="Drill-down")
    view.button("Drill down").dblclick()
    expect(trail).to_have_text("All 300 rows200 rows")
    notebook.execute("w.selection = range(100, 200); w.drill_down()")
    slow_double_click(view.button("200"), lambda: expect(trail).to_have_text("All 300 rows200 rows"))
    slow_double_click(view.button("All 300 rows"), expect(trail).to_be_hidden)
    expect(view.converged().status_line).to_contain_text("200 selected")
    expect(view.root.get_by_role("alert")).to_have_count(0)


def test_nudges_escapes_and_typos_keep_the_selection_and_get_an_answer(notebook):
    view = notebook.show(
        "rows = blobs().assign(y=np.arange(300) % 20, Y=1.0); rows.iloc[:4, 0] = np.nan\n"
        "w = EmbeddingWidget(rows, features=list('abcd'), color=rows.y.astype(str), missing='drop')\n"
        "w.selection = range(7); w.wait()"
    ).converged()
    keys, root = view.page.keyboard, view.root
    expect(view.status_line).to_contain_text("3 on the map, 4 off it")
    expect(root.locator(".ew-total")).to_have_text("3 on the map, 4 off it")

    view.button("Pan").click()
    view.drag([(5, 5), (7, 5)])
    view.click((5, 5))
    view.button("Colour by").click()
    root.get_by_role("searchbox", name="Filter the legend").fill("19")
    keys.press("Escape")
    expect(view.legend).to_have_count(20)

    box, note = view.number("Perplexity"), root.locator(".ew-box-note:visible")
    box.fill("7")
    keys.press("Escape")
    expect(box).to_have_value("30")
    keys.press("Escape")
    for typed, shown, said in [("abc", "30", "Not a number"), ("3,5", "3.5", "Read as 3.5")]:
        view.type_number("Perplexity", typed)
        expect(note).to_have_text(said)
        expect(box).to_have_value(shown)
    view.type_number("Perplexity", "1e9")
    notebook.until("w.perplexity == 1e9")
    used = notebook.value("next(c['used'] for c in w._scene['controls'] if c['name'] == 'perplexity')")
    assert used < 296
    expect(note).to_have_text(f"The map uses {used:.5g}")
    expect(box).to_have_value("1e9")

    view.button("Search").click()
    search, outcome = root.get_by_role("searchbox", name="Search rows"), root.locator(".ew-search output")
    for text, said in [("nowhere", "No row matches"), ("note (2)", "1 row matches, but it is off the map")]:
        search.fill(text)
        expect(outcome).to_have_text(said)
    assert notebook.value("w.selection") == list(range(7))
    search.fill("item-29")
    expect(outcome).to_have_text("Found 8 on the map, 3 off it")
    search.press("x")
    notebook.until("w.selection == list(range(7))")
    expect(outcome).to_have_text("No row matches")
    search.press("Backspace")
    expect(outcome).to_have_text("Found 8 on the map, 3 off it")
    notebook.execute("w.selection = []")
    expect(outcome).to_be_hidden()

    picker = root.get_by_role("combobox", name="Colour by")
    for name in ("Y", "y"):
        picker.click()
        keys.type(f"{name}\n")
        notebook.until(f"isinstance(w.color, str) and w.color == {name!r}")
    expect(picker).to_have_value("y")
    picker.click()
    expect(root.get_by_role("option", name="Y", exact=True)).to_be_visible()
    expect(root.get_by_role("option", selected=True)).to_have_text("y")


def test_pause_and_tooltips_say_that_they_wait(notebook):
    view = notebook.show("w = looping(EmbeddingWidget(blobs())); w")
    expect(view.state).to_have_text("Running")
    notebook.execute(HOLD_MESSAGES)
    view.button("Pause").click()
    waiting = view.root.get_by_text("Pause is waiting")
    expect(waiting).to_be_visible()
    notebook.execute("release()")
    expect(view.state).to_have_text("Paused")
    expect(waiting).to_be_hidden()

    notebook.execute(HOLD_MESSAGES)
    view.move(np.argwhere(view.at_rest().ink())[0][::-1] + np.array([0, 2]))
    expect(view.tooltip).to_contain_text("Waiting for the kernel")
    notebook.execute("release()")
    expect(view.tooltip).to_contain_text("item-")
    expect(view.tooltip).not_to_contain_text("Waiting")


def test_gestures_and_keys_do_what_they_say_and_no_more(notebook):
    view = notebook.show(
        "rows = blobs(); rows.iloc[:129:3, :4] = [-9, -9, 0, 0]\n"
        "w = EmbeddingWidget(rows, color='kind', method='pca').wait(); w"
    ).converged()
    keys, root, cells = view.page.keyboard, view.root, notebook.cell_count

    view.legend.filter(has_text="bee").click()
    view.legend.filter(has_text="cat").press("Shift+Enter")
    notebook.until("len(w.selection) == 200")
    view.canvas.dispatch_event("keydown", {"key": "я", "code": "KeyZ", "ctrlKey": True, "bubbles": True})
    notebook.until("len(w.selection) == 100")
    view.canvas.dblclick(position={"x": 5, "y": 5})
    view.button("Redo").click()
    notebook.until("len(w.selection) == 200")
    assert notebook.cell_count == cells

    root.locator(".ew-selected").click()
    root.get_by_role("textbox", name="Page").fill("4")
    keys.press("Enter")
    root.get_by_role("row").filter(has_text="note (299)").get_by_role("button").click()
    view.button("Name…").click()
    expect(view.panel).to_contain_text("Name 1 row (Row 299)")
    keys.type("last\n")
    notebook.until("w.groups == {'last': [299]}")
    view.button("Close the table").click()
    view.button("Name…").click()
    expect(view.panel).to_contain_text("Name the 200 selected rows")
    keys.type("both\n")
    expect(root.get_by_role("alert")).to_contain_text("replaced “last”")

    notebook.execute("w.selection = [0]")
    expect(view.status_line).to_contain_text("1 selected")
    low, high, pile = np.array(
        notebook.value("[w.embedding.min(0).tolist(), w.embedding.max(0).tolist(), w.embedding[0].tolist()]")
    )
    size = view.bring_into_view().at_rest().size
    view.click(size / 2 + (pile - (low + high) / 2) * ((size - 44) / (high - low)).min() * [1, -1])
    notebook.until("w.selection == list(range(0, 129, 3))")

    notebook.execute("w.method = 'tsne'; w.wait()")
    view.number("Perplexity").fill("25")
    keys.press("ArrowUp")
    notebook.until("25 < w.perplexity < 30")


def test_a_tooltip_stays_inside_the_window(notebook, view):
    view.page.set_viewport_size({"width": 1200, "height": 500})
    try:
        view.root.evaluate("(root) => root.scrollIntoView({block: 'start'})")
        edge = view.page.locator(".jp-WindowedPanel-outer").bounding_box()
        bottom = edge["y"] + edge["height"]
        view.canvas.focus()
        points = np.argwhere(view.at_rest().ink())[:, ::-1]
        room = bottom - view.canvas.bounding_box()["y"] - 10
        lowest = points[np.abs(points[:, 1] - room).argmin()]
        view.drag([(5, 100), (5, 100 + room - lowest[1])], "Control")
        view.at_rest().move((lowest[0], room))
        expect(view.tooltip).to_contain_text("item-")
        box = view.tooltip.bounding_box()
        assert box["y"] + box["height"] <= bottom
    finally:
        view.page.set_viewport_size({"width": 1200, "height": 900})
