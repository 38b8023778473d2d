#!/usr/bin/env bash
# Installs the package as a user would, with the runtime dependencies alone, and makes a map outside the checkout.
set -euo pipefail
checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

uv venv -q env
uv build -q --wheel --out-dir . "$checkout"
for source in "$(echo ./*.whl)" "git+file://$checkout"; do
  uv pip install -q --python env "$source"
  NUMBA_CACHE_DIR="$scratch/kernels" env/bin/python - <<'PYTHON'
from sklearn.datasets import load_digits

import embedding_widget as ew

digits = load_digits(as_frame=True)
w = ew.EmbeddingWidget(digits.frame, color="target").wait()
w.perplexity = 50
w.selection = digits.frame.query("target == 3").index
assert set(w.wait().selected.target) == {3}
assert ew.score(digits.data, w.embedding, digits.target)["knn_accuracy"] > 0.95
assert "site-packages" in ew.__file__ and "render" in w._esm and "embedding-widget" in w._css
PYTHON
  echo "Installed and ran: $source"
  uv pip uninstall -q --python env embedding-widget
done
