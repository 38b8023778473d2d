"""The run, seen and steered from the view."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from support.browser import until


def test_frames_arrive_while_another_cell_runs(notebook):
    view = notebook.show("w = looping(EmbeddingWidget(blobs(), color='kind')); w")
    # In slices, since a signal that reaches another thread does not wake an endless wait.
    busy = notebook.add("print('begun', flush=True)\nwhile True: time.sleep(0.1)")
    notebook.run(busy, wait=False)
    expect(notebook.cell(busy).locator(".jp-InputPrompt")).to_have_text("[*]:")
    # The prompt also shows for a cell that is only queued, and a kernel ignores an interrupt until the cell has begun.
    expect(notebook.cell(busy).locator(".jp-OutputArea")).to_contain_text("begun")
    view.bring_into_view()
    iterations = set()
    while len(iterations) < 3:
        view.wait_for_change()
        iterations.add(view.root.locator(".ew-iteration").text_content())
    notebook.kernel("interrupt()")
    expect(notebook.cell(busy)).to_contain_text("KeyboardInterrupt")


def test_the_status_line_reports_the_converged_run(notebook, view):
    iteration, loss = notebook.value("(w.iteration, w.loss)")
    expect(view.status_line).to_contain_text(f"iteration {iteration:,}")
    shown = re.search(r"KL ([\d.]+)", view.root.locator(".ew-loss-value").inner_text())[1]
    assert abs(float(shown) - loss) < 0.006
    expect(view.status_line).to_contain_text("300 rows × 4 features")
    expect(view.root.get_by_role("img", name="Loss curve")).to_be_visible()


def test_the_slider_reaches_python_during_the_drag(notebook, view):
    view.move_along("Perplexity", 0.2)
    view.page.mouse.down()
    notebook.until("w.perplexity < 15")
    view.move_along("Perplexity", 1)
    notebook.until("w.perplexity > 50")
    for share in np.linspace(1, 0.5, 30):
        view.move_along("Perplexity", share)
    last = float(view.number("Perplexity").input_value())
    view.page.mouse.up()
    notebook.until(f"w.perplexity == {last}")
    view.converged()
    assert float(view.number("Perplexity").input_value()) == notebook.value("w.perplexity") == last
    control = notebook.value("next(c for c in w._scene['controls'] if c['name'] == 'perplexity')")
    low, high = control["low"], control["high"]
    assert abs(last / np.sqrt(low * high) - 1) < 0.1, "the middle of a logarithmic slider is the geometric mean"
    expect(view.root.locator(".ew-mark").last).to_contain_text("perplexity")


def test_the_number_box_and_python_set_each_other(notebook, view):
    view.type_number("Perplexity", 12.5)
    notebook.until("w.perplexity == 12.5")
    notebook.execute("w.perplexity = 44")
    expect(view.number("Perplexity")).to_have_value("44")
    expect(view.slider("Perplexity")).to_have_attribute("aria-valuetext", "44")


def test_a_refused_value_is_undone_with_the_reason(notebook, view):
    view.type_number("Perplexity", -3)
    expect(view.root.get_by_text("Must be at least")).to_be_visible()
    notebook.execute(
        "import traitlets\n"
        "def refuse(_widget, _proposal): raise traitlets.TraitError('No other perplexity, please.')\n"
        "w._trait_validators = {**w._trait_validators, 'perplexity': refuse}"
    )
    view.type_number("Perplexity", 9)
    expect(view.root.get_by_role("alert")).to_contain_text("perplexity")
    expect(view.number("Perplexity")).to_have_value("30")
    assert notebook.value("(w.perplexity, w.status)") == (30, "converged")


def test_step_play_pause_and_restart(notebook):
    view = notebook.show("w = EmbeddingWidget(blobs(), autostart=False); w")
    expect(view.state).to_have_text("Paused")
    view.button("Settings").click()
    for iteration in (1, 2):
        view.button("Step").click()
        expect(view.root.locator(".ew-iteration")).to_have_text(f"iteration {iteration}")
    view.button("Play").click()
    view.converged()
    expect(view.button("Play")).to_be_disabled()
    expect(view.button("Play")).to_be_focused()
    notebook.execute("looping(w)")
    view.button("Restart").click()
    view.button("Pause").click()
    expect(view.state).to_have_text("Paused")
    assert notebook.value("w.status") == "paused"


def test_the_global_slider_acts_and_the_status_line_scores_the_map(notebook, view):
    for weight in (0, 1):
        view.slide("Global", weight)
        notebook.until(f"w.global_weight == {weight} and w.wait().status == 'converged'")
        scores = notebook.value("__import__('embedding_widget').score(w.prepared, w.embedding)")
        # The browser rounds a half up, where Python rounds it to the even number.
        expect(view.status_line).to_contain_text(f"neighbours kept {int(100 * scores['knn_recall'] + 0.5)}%")
        shown = float(re.search(r"large distances (\S{4})", view.status_line.inner_text())[1])
        assert shown == pytest.approx(scores["distance_spearman"], abs=0.02)


def test_switching_method_keeps_the_selection_and_shows_only_its_controls(notebook, view):
    notebook.execute("w.selection = range(0, 300, 3)")
    expect(view.status_line).to_contain_text("100 selected")
    view.at_rest()
    tsne = view.pixels()

    view.button("UMAP").click()
    notebook.until("w.method == 'umap'")
    expect(view.slider("Perplexity")).to_be_hidden()
    view.slide("Neighbours", 0.3)
    view.button("Settings").click()  # The bar has room for two sliders at this width.
    view.slide("Min. distance", 0.5)
    view.button("Settings").click()
    notebook.until("w.n_neighbors != 15 and w.min_dist == 0.5 and w.wait().status == 'converged'")

    notebook.execute("w.method = 'pca'")
    expect(view.button("PCA")).to_have_attribute("aria-pressed", "true")
    variances = notebook.value("np.linalg.eigvalsh(np.cov(w.prepared.T))[::-1].tolist()")
    first, second = 100 * np.array(variances[:2]) / sum(variances)
    expect(view.root).to_contain_text(f"{first:.1f}% across, {second:.1f}% up")
    expect(view.root.get_by_role("slider")).to_have_count(0)

    view.button("t-SNE").click()
    until(lambda: np.array_equal(view.pixels(), tsne), "the t-SNE map")
    expect(view.status_line).to_contain_text("KL")
    assert np.array_equal(view.converged().pixels(), tsne)
    assert notebook.value("w.selection") == list(range(0, 300, 3))


def test_a_switch_morphs_unless_motion_is_reduced(notebook, view):
    record = """(canvas) => {
        window.pictures = new Set();
        const context = canvas.getContext("2d");
        context.scale = (...args) => {
            pictures.add(canvas.toDataURL());
            CanvasRenderingContext2D.prototype.scale.apply(context, args);
        };
    }"""

    def pictures_on_the_way_to(method: str, loss: str) -> int:
        view.canvas.evaluate(record)
        notebook.execute(f"w.method = {method!r}; w.wait()")
        expect(view.status_line).to_contain_text(loss)
        view.converged()
        return view.page.evaluate("pictures.size")

    assert pictures_on_the_way_to("pca", "unexplained") > 2
    view.page.emulate_media(reduced_motion="reduce")
    try:
        assert pictures_on_the_way_to("tsne", "KL") <= 2
    finally:
        view.page.emulate_media(reduced_motion="no-preference")


def test_settings_reach_python(notebook, view):
    view.open_data().get_by_role("combobox", name="Metric").select_option("cosine")
    view.root.get_by_role("combobox", name="Prepare").select_option(label="None")
    view.root.get_by_role("switch", name="Standardize").click()
    view.button("Settings").click()
    view.type_number("Exaggeration", 4)
    view.root.get_by_role("switch", name="Slow down small maps").click()
    notebook.until("(w.exaggeration, w.metric, w.standardize, w._paced) == (4, 'cosine', True, False)")
    view.button("Copy as code").click()
    expect(view.root.get_by_text("Copied")).to_be_visible()
    code = view.page.evaluate("navigator.clipboard.readText()")
    assert "EmbeddingWidget(" in code
    assert "cosine" in code


def test_what_precomputed_distances_rule_out_is_disabled_with_the_reason(notebook):
    view = notebook.show(
        "from scipy.spatial.distance import pdist\n"
        "EmbeddingWidget(pdist(plane(40)[['x', 'y']]), metric='precomputed', perplexity=5, autostart=False)"
    )
    expect(view.button("PCA")).to_be_disabled()
    expect(view.button("PCA")).to_have_attribute("title", re.compile("precomputed"))
    expect(view.open_data().get_by_role("combobox", name="Prepare")).to_be_disabled()
    expect(view.root.get_by_role("combobox", name="Metric")).to_be_disabled()
    expect(view.root.get_by_role("switch", name="Standardize")).to_be_disabled()


def test_progress_of_a_step_and_then_a_failure_show_in_the_view(notebook):
    notebook.execute(
        """
from unittest import mock
from embedding_widget._methods.graph.solver import GraphSolver
from embedding_widget._numeric.work import Progress
fail = threading.Event()
def stuck(solver, most):
    if fail.wait(0.02):
        raise MemoryError("<b>no room</b>")
patch = mock.patch.multiple(GraphSolver, step=stuck, progress=Progress("Finding neighbours", 0.25))
patch.start()
"""
    )
    try:
        view = notebook.show("w = EmbeddingWidget(blobs(), autostart=False); w")
        expect(view.state).to_have_text("Paused")
        view.button("Settings").click()
        view.button("Step").click()
        view.page.keyboard.press("Escape")
        expect(view.root.get_by_role("progressbar", name="Finding neighbours")).to_have_js_property("value", 0.25)
        notebook.execute("fail.set()")
        expect(view.state).to_have_text("Failed")
        expect(view.root.get_by_role("alert")).to_have_text("MemoryError: <b>no room</b>")
        expect(view.root.get_by_role("progressbar")).to_be_hidden()
    finally:
        notebook.execute("patch.stop()")


def test_the_view_asks_for_frames_that_a_thread_cannot_push(notebook):
    view = notebook.show(
        """
w = EmbeddingWidget(blobs(), autostart=False)
send = w.comm.send
w.comm.send = lambda *args, **kwargs: threading.current_thread() in handlers and send(*args, **kwargs)
handlers = set()
handle = w._handle_msg
w.comm.on_msg(lambda message: (handlers.add(threading.current_thread()), handle(message)))
w
"""
    )
    view.button("Play").click()
    view.converged()
    until(lambda: view.ink().any())
    expect(view.status_line).to_contain_text(f"iteration {notebook.value('w.iteration'):,}")
