"""One view of a widget, in any host, handled by real mouse and key events and read from its pixels."""

import base64
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image
from playwright.sync_api import Locator, expect

from .browser import until

# Resolves once nothing has been drawn for longer than the view takes to draw a coarse picture again in full.
AT_REST = """() => new Promise((resolve) => {
  let seen = -1, since = 0, frames = 0;
  requestAnimationFrame(function look(now) {
    if (seen !== window.drawings) [seen, since, frames] = [window.drawings, now, 0];
    if (++frames > 4 && now - since > 320) resolve(); else requestAnimationFrame(look);
  });
})"""


class MapView:
    """Points are in CSS pixels from the canvas's top left corner."""

    def __init__(self, root: Locator) -> None:
        self.root, self.page = root, root.page
        self.canvas = root.get_by_role("application", name=re.compile("^Embedding"))
        self.state = root.locator(".ew-state")
        self.status_line = root.locator(".ew-status")
        self.panel = root.locator(".ew-panel")
        self.tooltip = root.get_by_role("tooltip")
        self.legend = root.get_by_role("group", name="Legend").locator("button.ew-entry")

    def bring_into_view(self) -> "MapView":
        self.root.wait_for()
        self.root.evaluate("(root) => root.scrollIntoView({block: 'center'})")
        return self

    def button(self, name: str) -> Locator:
        return self.root.get_by_role("button", name=name, exact=True)

    def slider(self, name: str) -> Locator:
        return self.root.get_by_role("slider", name=name, exact=True)

    def number(self, name: str) -> Locator:
        return self.root.get_by_role("spinbutton", name=f"{name} value")

    def type_number(self, name: str, value: object) -> None:
        self.number(name).fill(str(value))
        self.number(name).press("Enter")

    def converged(self) -> "MapView":
        expect(self.state).to_have_text(re.compile("^(Converged|As given)$"))
        return self.at_rest()

    def at_rest(self) -> "MapView":
        self.page.evaluate(AT_REST)
        return self

    @property
    def drawings(self) -> int:
        """How many times points have been drawn, by any view on the page."""
        return self.page.evaluate("window.drawings")

    @property
    def size(self) -> np.ndarray:
        box = self.canvas.bounding_box()
        return np.array([box["width"], box["height"]])

    def pixels(self) -> np.ndarray:
        png = base64.b64decode(self.canvas.evaluate("(canvas) => canvas.toDataURL()").split(",")[1])
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)

    def ink(self) -> np.ndarray:
        """Which pixels are not background."""
        pixels = self.pixels()
        return np.abs(pixels - np.median(pixels, axis=(0, 1))).sum(axis=2) > 20

    def wait_for_change(self, before: np.ndarray | None = None) -> None:
        """Without `before`, only a map that keeps moving is sure to change."""
        before = self.pixels() if before is None else before
        until(lambda: not np.array_equal(self.pixels(), before), "the picture to change")

    def color_of(self, category: str) -> np.ndarray:
        name = self.page.get_by_title(category, exact=True)
        swatch = self.root.locator(".ew-legend .ew-entry").filter(has=name).locator(".ew-swatch")
        return np.array(re.findall(r"\d+", swatch.evaluate("(dot) => dot.style.background")), dtype=int)

    def centre_of(self, category: str) -> np.ndarray:
        """Where that category's colour is on the canvas, which needs opaque points and no names over them."""
        rows, columns = np.nonzero(np.abs(self.pixels() - self.color_of(category)).sum(axis=2) < 40)
        assert len(rows), f"{category} is not on the canvas"
        return np.array([columns.mean(), rows.mean()]) + 0.5

    def move(self, point, steps: int = 1) -> None:
        box = self.canvas.bounding_box()
        self.page.mouse.move(box["x"] + float(point[0]), box["y"] + float(point[1]), steps=steps)

    @contextmanager
    def holding(self, key: str | None) -> Iterator[None]:
        if key:
            self.page.keyboard.down(key)
        yield
        if key:
            self.page.keyboard.up(key)

    def drag(self, path, key: str | None = None, before_release: Callable[[], object] = lambda: None) -> None:
        with self.holding(key):
            self.move(path[0])
            self.page.mouse.down()
            for point in path[1:]:
                self.move(point)
            before_release()
            self.page.mouse.up()

    def click(self, point, key: str | None = None) -> None:
        self.drag([point], key)

    def circle_around(self, category: str) -> tuple[np.ndarray, float]:
        """The centre and radius of a circle that holds a cluster of that colour, whatever strays there are."""
        points = np.argwhere(np.abs(self.pixels() - self.color_of(category)).sum(axis=2) < 40)[:, ::-1]
        centre = np.median(points, axis=0)
        distances = np.linalg.norm(points - centre, axis=1)
        return centre, distances[distances < 2.5 * np.quantile(distances, 0.85)].max() + 6

    def lasso(self, centre: np.ndarray, radius: float) -> None:
        angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        self.drag(np.clip(centre + radius * np.c_[np.cos(angles), np.sin(angles)], 2, self.size - 2))

    def lasso_left_half(self) -> None:
        width, height = self.size
        self.drag([(4, 4), (width / 2, 4), (width / 2, height - 4), (4, height - 4)])

    def move_along(self, name: str, share: float) -> None:
        """Put the mouse that far along a slider."""
        box = self.slider(name).bounding_box()
        self.page.mouse.move(box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2)

    def slide(self, name: str, share: float) -> None:
        self.move_along(name, share)
        self.page.mouse.down()
        self.page.mouse.up()

    def color_by(self, text: str) -> None:
        picker = self.root.get_by_role("combobox", name="Colour by")
        picker.click()
        self.page.keyboard.type(text)
        self.root.get_by_role("option", name=text, exact=True).click()
        expect(picker).to_have_value(re.compile(re.escape(text), re.IGNORECASE))

    def open_data(self) -> Locator:
        """The popover with the features."""
        popover = self.root.get_by_role("group", name="Data", exact=True)
        if not popover.is_visible():
            self.root.locator(".ew-shape").click()
        return popover

    def toggle(self, name: str) -> None:
        self.button("Settings").click()
        self.root.get_by_role("switch", name=name).click()
        self.button("Settings").click()
