PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
UV = $(BIN)/uv
# In file order the browser tests, which take longest, start early.
SUITE = --ignore=tests/browser/hosts --ignore=tests/models -n 2 --dist loadgroup --no-loadscope-reorder tests
# Those that compare a kernel with its plain formula, or with scikit-learn.
ORACLES = -n 2 tests/numeric/test_matrix.py tests/neighbors/search/test_exact.py tests/neighbors/test_metrics.py \
	tests/methods/test_tsne.py tests/methods/test_umap.py
MACHINES = tests/view/test_stress.py tests/exploration/test_model.py
QUICK = tests/scene tests/data tests/view tests/exploration tests/analysis/test_scores.py tests/neighbors/test_metrics.py \
	tests/methods/test_tsne.py tests/methods/test_umap.py tests/methods/test_pca.py tests/jupyter/test_selection.py \
	tests/export/saved $(MACHINES:%=--ignore=%)
# Two test processes fill the cores, and the idle threads of BLAS and OpenMP would spin against them.
# uv compiles no bytecode, so Python must be free to keep that of the modules it imports.
TEST_SETTINGS = OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=

# Without Node the front end's own tests cannot run, and the committed bundle is used as it is.
HAS_NODE := $(shell command -v npm 2>/dev/null)
NODE_MODULES = $(if $(HAS_NODE),js/node_modules/.package-lock.json)

# `make test-<name>` builds .venv-<name> afresh and runs its tests there. CONTRIBUTING.md says what else each one needs.
ENVIRONMENTS = hosts browsers colab oldest newest python avx2 baseline
# An environment has this Python, these packages, and runs these tests with these variables, unless it says otherwise.
python = $(BIN)/python
install = -e ".[test]"
tests = $(SUITE)
variables =

test-hosts:    install += notebook voila marimo
test-hosts:    tests = tests/browser/hosts/test_jupyter.py tests/browser/hosts/test_marimo.py
test-browsers: install += selenium
test-browsers: tests = tests/browser/hosts/test_firefox_and_webkit.py
test-colab:    python = 3.12
test-colab:    install = -r environments/colab.txt -e . playwright pytest-timeout pytest-xdist
test-colab:    tests = tests/browser/hosts/test_colab.py
test-oldest:   install += --resolution lowest-direct
test-newest:   python = 3.13
test-newest:   install += --override environments/newest.txt
test-python:   python = 3.15
test-avx2:     tests = $(ORACLES)
test-avx2:     variables = NUMBA_CACHE_DIR=.venv-avx2/kernels NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+fma,+f16c,+bmi2
test-baseline: tests = $(ORACLES)
test-baseline: variables = NUMBA_CACHE_DIR=.venv-baseline/kernels NUMBA_CPU_NAME=x86-64 NUMBA_CPU_FEATURES=+sse2

.PHONY: lab test test-quick test-fresh check docs generated bundle test-install test-models test-arm test-peers $(ENVIRONMENTS:%=test-%)

## Open JupyterLab on the quickstart notebook. LAB_ARGS="--ip=0.0.0.0" reaches it from outside a container.
lab: $(VENV)/.installed
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter lab --allow-root $(LAB_ARGS) notebooks/quickstart.ipynb

## Run every test that this machine can, and say what was skipped.
test: $(VENV)/.installed $(NODE_MODULES)
ifdef HAS_NODE
	npm --prefix js test
else
	@echo "SKIPPED: the front end's unit tests need Node."
endif
	$(TEST_SETTINGS) PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m pytest $(SUITE) --nbmake notebooks

## The tests that take a minute once the kernels are compiled. They need no browser.
test-quick: $(VENV)/.installed $(NODE_MODULES)
	$(if $(HAS_NODE),npm --prefix js test)
	$(TEST_SETTINGS) $(BIN)/python -m pytest -n 2 --dist loadgroup $(QUICK)

## The state machines on cases that they have not seen. SEED=<number> repeats a run.
test-fresh: $(VENV)/.installed
	$(TEST_SETTINGS) EMBEDDING_WIDGET_SEED=$(or $(SEED),fresh) $(BIN)/python -m pytest -n 2 $(MACHINES)

## Linters, type checkers, the import layers, the manual's links, and whether the generated files are current.
check: $(VENV)/.installed bundle docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/generate_types.py --check
	$(BIN)/python scripts/generate_api.py --check
	npm --prefix js run check
	git diff --exit-code --stat -- src/embedding_widget/static

## Build the manual into site/. A broken link is an error.
docs: $(VENV)/.installed
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

## Write the view's TypeScript types from the protocol, and the API page from the docstrings.
generated: $(VENV)/.installed
	$(BIN)/python scripts/generate_types.py
	$(BIN)/python scripts/generate_api.py

bundle: js/node_modules/.package-lock.json
	npm --prefix js run build

## Install a wheel, then a git URL of HEAD, outside the checkout, and make a map with each.
test-install: $(VENV)/.installed
	PATH="$(abspath $(BIN)):$$PATH" bash scripts/test_install.sh $(EXTRA)

$(ENVIRONMENTS:%=test-%): test-%: $(VENV)/.installed $(NODE_MODULES)
	$(UV) venv -q --clear --python $(python) .venv-$*
	$(UV) pip install -q --python .venv-$* $(install)
	$(TEST_SETTINGS) $(variables) PATH="$(abspath .venv-$*/bin):$$PATH" .venv-$*/bin/python -m pytest $(tests)

## The `models` extra on the smallest real models, which it downloads (180 MB).
## pip installs torch, since it heeds a machine's own index or folder with a build for the CPU, which is far smaller.
test-models: $(VENV)/.installed
	$(UV) venv -q --clear --python $(python) .venv-models
	$(BIN)/python -m pip --python .venv-models install -q --no-compile --no-deps -r environments/models.txt
	$(UV) pip install -q --python .venv-models -e ".[models]" pytest pytest-timeout pytest-xdist
	$(TEST_SETTINGS) EMBEDDING_WIDGET_NO_SKIPS=1 .venv-models/bin/python -m pytest tests/models

## The kernels as they compile for Apple's processors, under emulation.
test-arm: $(VENV)/.installed
	$(TEST_SETTINGS) PATH="$(abspath $(BIN)):$$PATH" bash scripts/test_arm.sh $(ORACLES)

## BERTopic and scanpy on our estimators, and each argument of umap-learn and scikit-learn.
## TEXTS names a .parquet or .csv with a column "text"; VECTORS, if given, a .npy or an .npz with X.
test-peers: $(VENV)/.installed
	$(if $(TEXTS),,$(error Name the texts, as in: make test-peers TEXTS=banking77.parquet))
	$(UV) venv -q --clear --python $(python) .venv-peers
	$(UV) pip install -q --python .venv-peers -e . hdbscan igraph plotly pyarrow scanpy umap-learn
	@# With vectors at hand BERTopic needs no sentence-transformers, and so no torch.
	$(UV) pip install -q --python .venv-peers --no-deps bertopic
	.venv-peers/bin/python scripts/try_peers.py "$(TEXTS)" $(if $(VECTORS),--vectors "$(VECTORS)")

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q uv
	$(UV) pip install -q --python $(VENV) -e ".[dev]"
	touch $@

js/node_modules/.package-lock.json: js/package-lock.json
	npm --prefix js ci
