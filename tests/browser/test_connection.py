"""The view through a connection that loses messages."""

from playwright.sync_api import expect
from support.browser import until


def test_a_view_that_is_cut_off_says_so_and_then_agrees_with_the_kernel(notebook, view, proxy):
    with proxy.discarding():
        view.lasso_left_half()
        view.button("UMAP").click()
        view.button("Restart").click()
        expect(view.state).to_have_text("Offline")
        expect(view.button("t-SNE")).to_have_attribute("aria-pressed", "true")
        expect(view.button("Restart")).to_have_attribute("aria-busy", "true")
    expect(view.root.get_by_role("alert")).to_contain_text("The connection dropped")
    expect(view.converged().status_line).not_to_contain_text("selected")
    expect(view.root.locator("[aria-busy=true]")).to_have_count(0)
    assert notebook.value("(w.method, w.selection)") == ("tsne", [])
    notebook.execute("w.method = 'pca'; w.selection = range(7)")
    expect(view.status_line).to_contain_text("7 selected")
    expect(view.button("PCA")).to_have_attribute("aria-pressed", "true")


def test_a_view_at_rest_gets_what_changed_while_it_was_cut_off(notebook, view, proxy, tmp_path):
    go, done = tmp_path / "go", tmp_path / "done"
    notebook.execute(
        f"""
import pathlib
def change():
    while not pathlib.Path({str(go)!r}).exists(): time.sleep(0.01)
    w.color, w.selection, w.perplexity = "a", range(9), 11
    w.wait()
    pathlib.Path({str(done)!r}).touch()
threading.Thread(target=change).start()
"""
    )
    with proxy.discarding():
        go.touch()
        until(done.exists)
        expect(view.number("Perplexity")).to_have_value("30")
    expect(view.status_line).to_contain_text("9 selected")
    expect(view.number("Perplexity")).to_have_value("11")
    expect(view.converged().status_line).to_contain_text(f"iteration {notebook.value('w.iteration'):,}")
