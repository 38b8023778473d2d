#!/usr/bin/env bash
# Runs pytest with these arguments in an ARM Python under qemu, with the kernels compiled for Apple's M1.
# Needs micromamba, and Debian's qemu-user-static, libc6-arm64-cross, libstdc++6-arm64-cross and libgcc-s1-arm64-cross.
set -euo pipefail
root=$PWD/.venv-arm

[ -d "$root/conda-meta" ] || micromamba create -q -y -p "$root" --platform linux-aarch64 -c conda-forge python=3.12
uv pip install -q --target "$root/packages" --python-platform aarch64-manylinux_2_28 --python-version 3.12 \
  -r pyproject.toml hypothesis pytest pytest-timeout pytest-xdist

# pytest starts its workers through sys.executable, so that has to be a program which this machine can run.
cat >"$root/bin/emulated" <<WRAPPER
#!/bin/sh
exec qemu-aarch64-static -cpu max,pauth-impdef=on,sve=off -L /usr/aarch64-linux-gnu -0 "$root/bin/emulated" "$root/bin/python3.12" "\$@"
WRAPPER
chmod +x "$root/bin/emulated"

PYTHONPATH="$PWD/src:$root/packages" NUMBA_CPU_NAME=apple-m1 NUMBA_CPU_FEATURES="" NUMBA_CACHE_DIR="$root/kernels" \
  "$root/bin/emulated" -m pytest --timeout=3000 "$@"
