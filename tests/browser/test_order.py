"""What is done in the view while a cell runs reaches the kernel whole, in order, and before the cells run after it."""

import ast
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from support.browser import until


@pytest.fixture
def busy(notebook, view, tmp_path):
    """`with busy(source) as printed`: a cell runs throughout the block, and `source` is queued at its end."""

    @contextmanager
    def while_a_cell_runs(source):
        gate, printed = tmp_path / str(notebook.cell_count), []
        running = notebook.add(
            f"import os\nprint('begun', flush=True)\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.01)"
        )
        queued = notebook.add(source)
        notebook.run(running, wait=False)
        try:
            until(lambda: notebook.outputs(running), "the cell to begin")
            view.bring_into_view()
            yield printed
            notebook.run(queued, wait=False)
            expect(notebook.cell(queued).locator(".jp-InputPrompt")).to_contain_text("*")
        finally:
            gate.touch()
        printed.extend(ast.literal_eval(until(lambda: notebook.outputs(queued))[0]["data"]["text/plain"]))

    return while_a_cell_runs


def test_the_next_cell_reads_what_the_view_shows(notebook, view, busy):
    with busy("len(w.selection), w.perplexity, w.method, {k: len(v) for k, v in w.groups.items()}") as printed:
        view.lasso_left_half()
        view.canvas.press("a")
        view.button("Name…").click()
        view.page.keyboard.type("all\n")
        view.type_number("Perplexity", 8)
        view.type_number("Perplexity", 12)
        view.button("PCA").click()
        view.canvas.press("Escape")
    assert printed == [0, 12, "pca", {"all": 300}]


def test_the_next_cell_has_the_last_word(notebook, view, busy):
    with busy("w.selection = range(20); w.perplexity = 5; []"):
        view.lasso_left_half()
        view.canvas.press("a")
        view.canvas.press("Control+z")
        view.type_number("Perplexity", 8)
        view.type_number("Perplexity", 12)
    expect(view.status_line).to_contain_text("20 selected")
    expect(view.number("Perplexity")).to_have_value("5")
    assert notebook.value("(w.selection, w.perplexity)") == (list(range(20)), 5)


def test_a_drag_leaves_no_backlog_and_its_end_is_not_late(notebook, view, busy):
    notebook.execute("heard = []; w.observe(lambda change: heard.append(change.new), 'perplexity')")
    sent = notebook.record_messages()
    with busy("heard") as printed:
        view.move_along("Perplexity", 0.1)
        view.page.mouse.down()
        view.move_along("Perplexity", 0.2)
        until(lambda: "here" in sent(), "the view to ask whether the kernel is there")
        for share in (0.3, 0.4, 0.9):
            view.at_rest().move_along("Perplexity", share)
        view.page.mouse.up()
        shown = float(view.number("Perplexity").input_value())
    assert printed[1:] == [shown]


def test_the_last_search_counts_even_if_it_repeats_an_earlier_one(notebook, view, busy):
    with busy("w.selected.index.tolist()") as printed:
        view.button("Search").click()
        for text in ("item-1", "item-299", "item-2", "item-299"):
            view.root.get_by_role("searchbox", name="Search rows").fill(text)
            view.page.keyboard.press("Enter")
    assert printed == ["item-299"]
    expect(view.root.locator(".ew-search output")).to_have_text("1 row found")


def test_shift_adds_to_what_the_kernel_has_selected_by_then(notebook, view, busy):
    view.lasso_left_half()
    left = set(notebook.until("w.selection"))
    other = min(set(range(300)) - left)
    notebook.execute(f"w.selection = [{other}]; w.selection = range(300)")
    expect(view.status_line).to_contain_text("300 selected")
    width, height = view.at_rest().size
    with busy("w.selection") as printed:
        view.canvas.press("Control+z")
        view.drag([(4, 4), (width / 2, 4), (width / 2, height - 4), (4, height - 4)], "Shift")
    assert printed == sorted(left | {other})
    expect(view.status_line).to_contain_text(f"{len(left) + 1} selected")


def test_a_held_arrow_key_loses_no_step_to_the_kernels_answers(notebook, view):
    view.type_number("Perplexity", 5)
    view.slider("Perplexity").focus()
    for _ in range(50):
        view.page.keyboard.down("ArrowRight")
        view.page.evaluate("new Promise(requestAnimationFrame)")
    view.page.keyboard.up("ArrowRight")
    held = notebook.value("w.perplexity")
    view.type_number("Perplexity", 5)
    for _ in range(50):
        view.slider("Perplexity").press("ArrowRight")
    assert notebook.value("w.perplexity") == held > 5


def test_the_status_describes_the_map_on_screen_and_what_waits_looks_it(notebook, view, busy):
    status = view.status_line.inner_text()
    with busy("[w.method]") as printed:
        view.type_number("Perplexity", 8)
        view.button("PCA").click()
        expect(view.root.get_by_text("Waiting for the kernel. It is busy")).to_be_visible()
        expect(view.button("PCA")).to_have_attribute("aria-busy", "true")
        expect(view.button("t-SNE")).to_have_attribute("aria-pressed", "true")
        expect(view.root.locator(".ew-slider[aria-busy=true]")).to_contain_text("Perplexity")
        assert view.status_line.inner_text() == status
        expect(view.open_data()).to_contain_text("Waiting for the kernel")
    assert printed == ["pca"]
    expect(view.status_line).to_contain_text("unexplained")
    expect(view.root.locator("[aria-busy=true]")).to_have_count(0)
