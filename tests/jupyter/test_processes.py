"""The widget in processes of its own: a script, a read-only install, a real kernel."""

import base64
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from PIL import Image

import embedding_widget

SETUP = """
import numpy as np
from embedding_widget import EmbeddingWidget
X = np.random.default_rng(0).normal(size=(300, 5))
"""


def run_script(code, **options):
    done = subprocess.run([sys.executable, "-c", SETUP + code], capture_output=True, text=True, timeout=240, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("moment", ["", "w.step(5); w.resume()"])
def test_a_script_that_ends_mid_run_exits_quietly(moment):
    run_script(f"w = EmbeddingWidget(np.tile(X, (100, 1)) + np.arange(30_000)[:, None] / 100)\n{moment}")


def test_a_script_that_ends_while_background_work_is_under_way_waits_for_its_step():
    """A thread that is still in LLVM or BLAS when they are torn down aborts the process."""
    code = """
import threading, time
from embedding_widget import _playground
begun = threading.Event()
def slow(distances, labels):
    if "measuring" in threading.current_thread().name:
        begun.set()
        threading.main_thread().join()
        time.sleep(0.5)
        print("finished")
_playground.silhouette = slow
_playground.playground()
begun.wait()
"""
    assert run_script(code) == "finished\n"


def test_the_first_picture_needs_no_heavy_import():
    code = "import sys; EmbeddingWidget(X, autostart=False).embedding; print(*sys.modules)"
    assert not {"numba", "sklearn", "matplotlib", "dask", "anndata", "scipy.spatial"} & set(run_script(code).split())


def test_it_runs_with_nowhere_to_write(tmp_path):
    """Root ignores permissions, so a file stands where each cache folder would have to be."""
    package = tmp_path / "embedding_widget"
    shutil.copytree(Path(embedding_widget.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [package, *filter(Path.is_dir, list(package.rglob("*")))]:
        (folder / "__pycache__").touch()
    home = tmp_path / "home"
    home.touch()
    env = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    code = "import embedding_widget as e; print(e.__file__, EmbeddingWidget(X).wait().status)"
    printed = run_script(code, cwd=tmp_path, env=env | {"HOME": str(home)})
    assert printed.split() == [str(package / "__init__.py"), "converged"]


def test_a_notebook_run_unseen_shows_the_converged_map():
    cells = [SETUP, "w = EmbeddingWidget(X, autostart=False)\nw", "w.wait();", "w"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, kernel_name="python3", timeout=240).execute()
    first, last = (notebook.cells[at].outputs[-1].data["image/png"] for at in (1, 3))
    assert first == last
    assert np.asarray(Image.open(io.BytesIO(base64.b64decode(first))).convert("L")).std() > 5
    assert f"data:image/png;base64,{first}" in HTMLExporter().from_notebook_node(notebook)[0]


def test_the_stored_picture_has_the_colours_and_method_of_the_map_also_in_a_box():
    cells = [
        SETUP + "import ipywidgets",
        "w = EmbeddingWidget(X)\nw",
        "w.method = 'pca'\nw.wait();",
        "f = EmbeddingWidget(X, method='pca').wait()\nf.color = 'map_fidelity'\nf",
        "boxed = EmbeddingWidget(X, method='pca').wait()\nipywidgets.VBox([ipywidgets.HBox([boxed])])",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, kernel_name="python3", timeout=240).execute()
    switched, colored, boxed = (notebook.cells[at].outputs for at in (1, 3, 4))
    assert [output.data["text/plain"] for output in switched] == [
        "EmbeddingWidget(300 rows)",
        "PCA map of 300 rows. This is a stored picture. Run the cell for the live map.",
    ]
    assert boxed[-1].data["image/png"] == switched[-1].data["image/png"]
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(colored[-1].data["image/png"]))).convert("HSV"))
    assert (pixels[:, :600, 1] > 100).sum() > 3000


@pytest.fixture
def run_cell():
    """Runs code as JupyterLab does, under a cell's id, and returns what it printed."""
    manager, client = start_new_kernel()

    def run_cell(code, cell="other"):
        content = {"code": code, "silent": False, "store_history": True, "user_expressions": {}, "allow_stdin": False}
        request = client.session.msg("execute_request", content, metadata={"cellId": cell})
        client.shell_channel.send(request)
        printed = ""
        while True:
            message = client.get_iopub_msg(timeout=240)
            assert message["msg_type"] != "error", message["content"]["evalue"]
            printed += message["content"].get("text", "")
            idle = message["content"].get("execution_state") == "idle"
            if idle and message["parent_header"].get("msg_id") == request["msg_id"]:
                return printed.strip()

    yield run_cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_cell_run_again_before_its_view_appears_leaves_no_orphan(run_cell):
    run_cell(SETUP + "from embedding_widget._exploration.runtime import run; run.PACED_RUN_SECONDS = 1e5; made = []")
    for _ in range(4):
        run_cell("made.append(EmbeddingWidget(X)); made[-1]", cell="same")
    assert run_cell("print([w.status for w in made[:-1]], made[-1].status != 'paused')") == f"{['paused'] * 3} True"
    assert run_cell("print(made[0].wait().status)") == "converged"


def test_cells_that_begin_and_end_while_the_engine_loads_do_not_fail_the_run():
    """IPython changes `builtins` around each cell. Here that happens whenever numba reads one name from there."""
    code = """
import builtins
from IPython.core.interactiveshell import InteractiveShell

trap = InteractiveShell.instance().builtin_trap
changes = [trap.deactivate, trap.activate]

class Watched(type):
    @property
    def __name__(cls):
        if changes:
            changes.pop()()
        return "Marker"

builtins.Marker = Watched("Marker", (Exception,), {})
print(EmbeddingWidget(X).wait().status, len(changes) < 2)
"""
    assert run_script(code).split() == ["converged", "True"]


def test_the_next_cell_finds_numba_whole_and_may_import_any_part_of_it(run_cell):
    run_cell(SETUP + "import sys; w = EmbeddingWidget(X); w")
    assert run_cell("print(hasattr(sys.modules.get('numba'), 'njit'))") == "True"
    assert run_cell("from numba.typed import List; print(w.wait().status)") == "converged"


@pytest.mark.parametrize("table", ["frame", "pyarrow.table(frame)"])
def test_background_work_goes_on_while_a_cell_is_halfway_through_importing_other_libraries(table):
    """Until its import ends, a library is in `sys.modules` without its names."""
    code = f"""
import sys, types
import pandas as pd, pyarrow
frame = pd.DataFrame(X, columns=list("abcde")).assign(kind=np.where(X[:, 0] > 0, "high", "low"))
w = EmbeddingWidget({table}, color="map_cluster", autostart=False)
for name in ("anndata", "polars", "dask", "torch", "jax", "duckdb"):
    sys.modules.setdefault(name, types.ModuleType(name))
print(w.wait().status, w.cluster()["size"].sum(), w.get_state()["_scene"]["rows"])
"""
    assert run_script(code).split() == ["converged", "300", "300"]
