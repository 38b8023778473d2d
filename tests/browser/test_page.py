"""The stand-alone page of `to_html`."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from support.map_view import MapView

from embedding_widget import EmbeddingWidget

MARKUP = "</script><img src=x onerror='window.ran = true'><!--"


def test_the_page_works_offline_and_markup_stays_text(page, tmp_path):
    rows = pd.DataFrame(
        {
            "x": [0.0, 4, 9, 3],
            "y": [0.0, 5, 1, -4],
            "kind": [MARKUP, "b", "b", "b"],
            "note": [f"note {MARKUP}", *"pqr"],
        },
        index=[f"label {MARKUP}", "two", "three", "four"],
    )
    widget = EmbeddingWidget(rows, color="kind", hover=["note"], method="pca", opacity=1, point_size=10).wait()
    widget.to_html(tmp_path / "map.html")
    widget.close()

    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.context.set_offline(True)
    page.goto((tmp_path / "map.html").as_uri())
    view = MapView(page.locator(".embedding-widget"))
    expect(view.legend).to_have_text([f"{MARKUP}1", "b3"])
    expect(view.button("Restart")).to_have_count(0)
    view.toggle("Names on the map")

    spot = view.at_rest().centre_of(MARKUP)
    view.move(spot)
    expect(view.tooltip).to_contain_text(f"label {MARKUP}")
    expect(view.tooltip).to_contain_text(f"note {MARKUP}")
    towards_centre = np.sign(view.size / 2 - spot) * 20
    view.drag([(200, 200), 200 + towards_centre], "Control")
    np.testing.assert_allclose(view.at_rest().centre_of(MARKUP), spot + towards_centre, atol=0.5)
    panned = view.pixels()
    page.mouse.wheel(0, 200)
    view.wait_for_change(panned)

    view.button("Search").click()
    page.keyboard.type("THREE\n")
    expect(view.status_line).to_contain_text("1 selected")
    expect(view.panel.locator(".ew-row")).to_contain_text("three")
    view.canvas.press("0")
    view.at_rest().canvas.press("a")
    expect(view.panel.locator(".ew-preview-row")).to_contain_text([f"label {MARKUP}", "two", "three", "four"])
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [(tmp_path / "map.html").as_uri()]
    assert errors == []
    assert page.evaluate("window.ran") is None


def test_the_reader_gets_a_title_a_choice_of_colours_and_the_rows(page, tmp_path):
    rows = pd.DataFrame({"x": [0.0, 2, 40, 9, 3], "y": [0.0, None, 5, 1, -4], "kind": [*"abbbb"]})
    rows["note"] = ["I lost my card", "lost card, but dropped", "card lost", "new card", "lost"]
    widget = EmbeddingWidget(rows, features=["x", "y"], color="kind", method="pca", missing="drop").wait()
    widget.to_html(tmp_path / "map.html", columns=["note"], colors=["x", "kind"], title=MARKUP)
    widget.close()

    page.goto((tmp_path / "map.html").as_uri())
    view = MapView(page.locator(".embedding-widget"))
    expect(page.get_by_role("heading")).to_have_text(MARKUP)
    expect(view.legend).to_have_text(["a1", "b3"])
    expect(view.status_line).not_to_contain_text("iteration")
    view.root.get_by_role("combobox", name="Colour by").select_option(label="x")
    expect(view.root.get_by_role("img", name="Colour bar")).to_be_visible()

    view.button("Search").click()
    page.keyboard.type("lost card\n")
    expect(view.status_line).to_contain_text("2 selected")
    assert page.evaluate("window.ran") is None

    view.status_line.get_by_role("button", name="2 selected").click()
    table = view.root.get_by_role("group", name="Table of rows")
    expect(table.locator("tbody tr")).to_contain_text(["I lost my card", "card lost"])
    view.button("Clear").click()
    table.get_by_role("button", name="x", exact=True).click()
    expect(table.get_by_role("rowheader")).to_have_text(["0", "4", "3", "2"])
