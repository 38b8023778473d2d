"""The main job in Firefox and WebKitGTK. Playwright drives only its own builds, so this uses Selenium."""

import base64
import io
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from support.browser import serve_notebook, until, write_notebook
from support.in_kernel import blobs
from support.main_job import APP
from support.notebook import PANEL, PRELUDE

from embedding_widget import EmbeddingWidget

# Neither driver says where a download went, so the link is caught on its way out.
CATCH_DOWNLOAD = """document.body.addEventListener("click", (event) => {
  if (event.target.download) { window.saved = event.target.href; event.preventDefault(); }
})"""


def start_firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def start_webkit():
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser")))
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(shutil.which("WebKitWebDriver")))


@pytest.fixture(scope="module")
def screen():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1400x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "DISPLAY", f":{server.stdout.readline().strip()}")
        yield
        server.terminate()


@pytest.fixture(scope="module", params=[start_firefox, start_webkit], ids=["firefox", "webkit"])
def driver(request, screen):
    with request.param() as driver:
        driver.set_window_size(1300, 1300)
        yield driver


def image_of(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"), dtype=int)


class View:
    def __init__(self, driver):
        self.driver = driver
        self.root = until(lambda: driver.find_elements(By.CLASS_NAME, "embedding-widget"), "the view")[0]
        self.canvas = self.find("canvas")
        driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", self.root)

    def find(self, selector):
        return until(lambda: self.root.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def labelled(self, name):
        return self.find(f"[aria-label='{name}']")

    def click(self, text):
        self.root.find_element(By.XPATH, f".//button[normalize-space() = '{text}']").click()

    def wait_for_text(self, text):
        until(lambda: text in self.driver.execute_script("return document.body.innerText"), text)

    def pixels(self):
        return image_of(self.driver.execute_script("return arguments[0].toDataURL()", self.canvas))

    def at_rest(self):
        until(lambda: np.ptp(self.pixels(), axis=2).max() > 100, "coloured points")
        seen = []
        until(lambda: seen.append(hash(self.pixels().tobytes())) or seen[-8:] == seen[-1:] * 8, "a still map")

    def lasso(self, category):
        """Around the points of its colour. Selenium measures from the middle of the canvas."""
        swatch = self.find(f".ew-entry:has([title='{category}']) .ew-swatch").get_attribute("style")
        color = np.array(swatch.partition("(")[2].partition(")")[0].split(","), dtype=int)
        pixels = self.pixels()
        points = np.argwhere(np.abs(pixels - color).sum(axis=2) < 40)[:, ::-1]
        size = np.array(pixels.shape[1::-1])
        (left, top), (right, bottom) = np.clip([points.min(0) - 8, points.max(0) + 8], 2, size - 2) - size // 2
        chain = ActionChains(self.driver, duration=20)
        for at, (x, y) in enumerate([(left, top), (right, top), (right, bottom), (left, bottom)]):
            chain.move_to_element_with_offset(self.canvas, int(x), int(y))
            if at == 0:
                chain.click_and_hold()
        chain.release().perform()

    def zoom_and_reset(self):
        ActionChains(self.driver).reset_actions()  # WebKit's driver scrolls by the difference from its last scroll
        ActionChains(self.driver).scroll_from_origin(ScrollOrigin.from_element(self.canvas), 0, -200).perform()
        until(self.find(".ew-reset").is_displayed, "a zoom")
        ActionChains(self.driver).send_keys("0").perform()
        until(lambda: not self.find(".ew-reset").is_displayed(), "a reset")


def test_the_main_job_in_jupyterlab(driver, tmp_path):
    with serve_notebook(tmp_path) as address:
        write_notebook(tmp_path / "map.ipynb", PRELUDE, APP)
        driver.get(address)
        ready = f"return window.jupyterapp && {PANEL}?.sessionContext.session?.kernel?.status === 'idle'"
        until(lambda: driver.execute_script(ready), "the kernel")
        driver.execute_script("jupyterapp.commands.execute('notebook:run-all-cells')")
        view = View(driver)
        view.wait_for_text("Paused")
        view.labelled("Play").click()
        view.wait_for_text("Converged")

        ActionChains(driver).drag_and_drop_by_offset(view.labelled("Perplexity"), 30, 0).perform()
        moved = view.labelled("Perplexity value").get_attribute("value")
        assert moved != "30"
        view.wait_for_text(f"Python has perplexity {moved} and")
        view.labelled("Perplexity value").click()
        typing = ActionChains(driver).key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL)
        typing.send_keys("20", Keys.ENTER).perform()
        view.wait_for_text("Python has perplexity 20 and 0 rows")
        view.wait_for_text("Converged")
        view.at_rest()

        view.lasso("bee")
        view.wait_for_text("100 rows of ['bee']")
        view.zoom_and_reset()
        ActionChains(driver).send_keys("x", "d", "d", Keys.ESCAPE).perform()
        view.wait_for_text("and 0 rows")
        assert view.root.is_displayed()

        driver.execute_script(CATCH_DOWNLOAD)
        view.labelled("Settings").click()
        view.click("Save PNG")
        saved = image_of(until(lambda: driver.execute_script("return window.saved"), "the picture"))
        assert saved.shape[0] == 2 * (360 + 19)  # One line says that Global is on.
        assert (np.ptp(saved, axis=2) > 100).sum() > 3000
        driver.execute_script(f"{PANEL}.context.model.dirty = false")
        driver.get("about:blank")


def test_the_stand_alone_page(driver, tmp_path):
    widget = EmbeddingWidget(blobs(), color="kind", method="pca", opacity=1).wait()
    widget.to_html(tmp_path / "map.html", title="Three kinds")
    widget.close()
    driver.get((tmp_path / "map.html").as_uri())
    view = View(driver)
    view.wait_for_text("Three kinds")
    view.at_rest()
    view.lasso("cat")
    view.wait_for_text("100 selected")
    view.zoom_and_reset()
