#!/usr/bin/env bash
# Compares hmmkit with its peers: benches/compare.sh [--backend NAME] [WORKLOAD...]
# The first run installs the peers under target/peers, which takes a few gigabytes.
set -euo pipefail
cd "$(dirname "$0")/.."

environment=target/peers
[ -d $environment ] || python3 -m venv $environment
$environment/bin/pip install --quiet --requirement benches/peers/requirements.txt

# These two would pin NumPy to slower BLAS kernels.
exec env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $environment/bin/python benches/peers/compare.py "$@"
