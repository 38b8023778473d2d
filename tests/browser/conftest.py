import pytest
from support.browser import NO_BROWSER, find_browser, launch_browser, new_page, serve_notebook
from support.notebook import PRELUDE, Notebook
from support.proxy import proxy_to


@pytest.fixture(scope="package")
def browser():
    if find_browser() is None:
        pytest.skip(NO_BROWSER)
    with launch_browser() as browser:
        yield browser


@pytest.fixture(scope="package")
def proxy(browser, tmp_path_factory):
    with serve_notebook(tmp_path_factory.mktemp("lab")) as address, proxy_to(address) as proxy:
        yield proxy


@pytest.fixture(scope="package")
def lab(browser, proxy):
    """One server, page and kernel serve every test: loading them costs more than all the gestures."""
    page = new_page(browser, permissions=["clipboard-read", "clipboard-write"])
    yield Notebook(page, proxy.address)
    page.context.close()


@pytest.fixture
def notebook(lab):
    lab.execute(PRELUDE)
    yield lab
    lab.page.mouse.up()
    lab.page.mouse.move(0, 0)
    lab.clear()
    lab.execute(PRELUDE + "close_all()")
    errors, lab.errors[:] = list(lab.errors), []
    assert not errors


@pytest.fixture
def view(notebook):
    """A converged t-SNE map of `blobs()`, named `w` in the kernel."""
    return notebook.show("w = EmbeddingWidget(blobs(), color='kind').wait(); w").converged()


@pytest.fixture
def page(browser):
    page = new_page(browser)
    yield page
    page.context.close()
