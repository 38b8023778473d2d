#!/usr/bin/env bash
# Installs the package as a user would, with the runtime dependencies alone, and makes a map outside the checkout.
# With the argument "models", it installs that extra too, and maps texts with a model that it downloads.
set -euo pipefail
checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

uv venv -q env
extra=${1:+[$1]}
if [ "$extra" ]; then
  python -m pip --python env install -q --no-compile --no-deps -r "$checkout/environments/models.txt"
fi
uv build -q --wheel --out-dir . "$checkout"
for source in "file://$(echo "$PWD"/*.whl)" "git+file://$checkout"; do
  uv pip install -q --python env "embedding-widget$extra @ $source"
  NUMBA_CACHE_DIR="$scratch/kernels" env/bin/python - "$@" <<'PYTHON'
import sys

from sklearn.datasets import load_digits

import embedding_widget as ew

digits = load_digits(as_frame=True)
w = ew.EmbeddingWidget(digits.frame, color="target").wait()
w.perplexity = 50
w.selection = digits.frame.query("target == 3").index
assert set(w.wait().selected.target) == {3}
assert ew.score(digits.data, w.embedding, digits.target)["knn_accuracy"] > 0.95
assert "site-packages" in ew.__file__ and "render" in w._esm and "embedding-widget" in w._css

# Only a model knows that the first two mean the same.
texts = ["the car is broken", "my automobile needs a repair", "the cat is hungry", "a kitten wants its food"]
vectors = ew.EmbeddingWidget(texts, method="pca").prepared
alike_in_meaning, alike_in_words = (sum((vectors[0] - other) ** 2) for other in vectors[1:3])
assert (alike_in_meaning < alike_in_words) == ("models" in sys.argv)
PYTHON
  echo "Installed and ran: $source $extra"
  uv pip uninstall -q --python env embedding-widget
done
