#!/usr/bin/env bash
# Compares hmmkit with its peers in speed (see --help) or, with --accuracy, in their errors.
# The first run installs the peers under target/peers, which takes a few gigabytes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

environment=$root/target/peers
[ -d "$environment" ] || python3 -m venv "$environment"
"$environment/bin/pip" install --quiet --requirement "$root/benches/peers/requirements.txt" "$root"

script=compare.py
[ "${1:-}" != --accuracy ] || script=accuracy.py
# These two would pin NumPy to slower BLAS kernels.
exec env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$environment/bin/python" "$root/benches/peers/$script" "$@"
