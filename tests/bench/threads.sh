#!/bin/bash
# Times threaded programs beside Cachegrind, and then measures the memory that 64 threads take.
# usage: BUILD_DIR=... [ROUNDS=3] threads.sh [WORKLOAD...]
set -euo pipefail
# shellcheck source=tests/bench/workloads.sh
source "$(dirname "$0")/workloads.sh"

TOOLS=${TOOLS:-native cachegrind objgrind} "$BENCH_DIR/speed.sh" "${@:-${THREADED[@]}}"
(($#)) || "$BENCH_DIR/memory.sh" threads=64
