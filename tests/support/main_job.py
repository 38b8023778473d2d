"""The job that every host must get done."""

from playwright.sync_api import expect

from .map_view import MapView

APP = """
w = EmbeddingWidget(blobs(), color="kind", height=360, autostart=False)
label = ipywidgets.Label()
def describe(_change):
    label.value = f"Python has perplexity {w.perplexity:g} and {len(w.selected)} rows of {sorted(set(w.selected.kind))}"
w.observe(describe, ["perplexity", "selection"])
display(w, label)
"""


def assert_the_main_job_works(view: MapView) -> None:
    expect(view.state).to_have_text("Paused")
    start = view.at_rest().pixels()
    view.button("Play").click()
    view.wait_for_change(start)
    view.converged().type_number("Perplexity", 12)
    expect(view.page.get_by_text("Python has perplexity 12 and 0 rows")).to_be_visible()
    expect(view.root.locator(".ew-mark")).to_contain_text("perplexity")
    view.converged().lasso(*view.circle_around("bee"))
    expect(view.page.get_by_text("100 rows of ['bee']")).to_be_visible()
    expect(view.button("a: higher in the selection, AUC 1.00")).to_be_visible()
    expect(view.page.locator("img[class^=ew-still]:visible")).to_have_count(0)
