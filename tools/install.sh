#!/bin/sh
# install.sh UV [OPTION...]: the locked libraries into the project's environment. Options go to
# `uv sync`.
#
# PyPI's torch for Linux brings gigabytes of CUDA. With no NVIDIA driver, the same version comes
# from PyTorch's CPU index, if that answers. TORCH_INDEX names another index; empty means PyPI.
set -eu
uv=$1
shift
venv=${UV_PROJECT_ENVIRONMENT:-.venv}

index=
if [ "$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null; then
  index=https://download.pytorch.org/whl/cpu
fi
index=${TORCH_INDEX-$index}

if [ -n "$index" ]; then
  locked=$("$uv" export --frozen --quiet --no-hashes --no-annotate --no-header)
  [ -d "$venv" ] || "$uv" venv --quiet "$venv"
  # shellcheck disable=SC2046
  if "$uv" pip install --quiet --python "$venv" --no-deps --default-index "$index" \
    $(echo "$locked" | grep -oE '^torch(vision)?==[^ ]+') 2>/dev/null; then
    for name in $(echo "$locked" | grep -oE '^(torch|triton|cuda-|nvidia-)[^=]*'); do
      set -- "$@" --no-install-package "$name"
    done
    set -- "$@" --inexact
  else
    echo "$index has no torch for this machine, or does not answer; taking PyPI's." >&2
  fi
fi
exec "$uv" sync --frozen --all-extras "$@"
