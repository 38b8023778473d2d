PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# In file order the browser tests, which take longest, start early.
PYTEST = -m pytest --ignore=tests/browser/hosts -n 2 --dist loadgroup --no-loadscope-reorder
# Two test processes fill the cores, and the idle threads of BLAS and OpenMP would spin against them.
test test-oldest: export OMP_NUM_THREADS = 1

# Without Node the front end's own tests cannot run, and the committed bundle is used as it is.
HAS_NODE := $(shell command -v npm 2>/dev/null)
NODE_MODULES = $(if $(HAS_NODE),js/node_modules/.package-lock.json)

.PHONY: lab test check bundle test-install test-hosts test-oldest test-peers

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
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python $(PYTEST) --nbmake tests notebooks

## Linters, type checkers, the import layers, and whether the committed bundle is current.
check: $(VENV)/.installed bundle
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix js run check
	git diff --exit-code --stat -- src/embedding_widget/static

bundle: js/node_modules/.package-lock.json
	npm --prefix js run build

## Install a wheel, then a git URL of HEAD, outside the checkout, and make a map with each.
test-install:
	PYTHON="$(PYTHON)" bash scripts/test_install.sh

## Notebook 7, Voilà and marimo, in an environment of their own.
test-hosts: js/node_modules/.package-lock.json
	$(PYTHON) -m venv .venv-hosts
	.venv-hosts/bin/python -m pip install -q -e ".[test]" notebook voila marimo
	PATH="$(abspath .venv-hosts/bin):$$PATH" .venv-hosts/bin/python -m pytest tests/browser/hosts

## The tests, on the oldest version of each dependency that pyproject.toml allows.
test-oldest: $(VENV)/.installed $(NODE_MODULES)
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install -q --python .venv-oldest --resolution lowest-direct -e ".[test]"
	PATH="$(abspath .venv-oldest/bin):$$PATH" .venv-oldest/bin/python $(PYTEST) tests

## BERTopic and scanpy on our estimators, and each argument of umap-learn and scikit-learn.
## TEXTS names a .parquet or .csv with a column "text"; VECTORS, if given, a .npy or an .npz with X.
test-peers:
	$(if $(TEXTS),,$(error Name the texts, as in: make test-peers TEXTS=banking77.parquet))
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install -q -e . hdbscan igraph plotly pyarrow scanpy umap-learn
	@# With vectors at hand BERTopic needs no sentence-transformers, and so no torch.
	.venv-peers/bin/python -m pip install -q --no-deps bertopic
	.venv-peers/bin/python scripts/try_peers.py "$(TEXTS)" $(if $(VECTORS),--vectors "$(VECTORS)")

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@

js/node_modules/.package-lock.json: js/package-lock.json
	npm --prefix js ci
