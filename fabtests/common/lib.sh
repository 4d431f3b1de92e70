# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2034 # the scripts that source this use them
# Shared by the selection tests, which runfabtests starts with no layer selected.

set -u
unset FI_PROVIDER FI_HOOK FI_LOG_LEVEL "${!FI_OFI_SETTLE_@}"

core=${SETTLE_CORE:?run this through runfabtests}
rxm="$core;ofi_rxm"
programs=$SETTLE_BUILD/fabtests/common/programs
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=0

# expect WHAT WANTED GOT
expect() {
	if [ "$2" = "$3" ]; then
		echo "ok: $1"
		return
	fi
	echo "FAILED: $1"
	diff <(echo "$2") <(echo "$3") | head -20
	failures=$((failures + 1))
}

finish() {
	exit $((failures > 0))
}

query() {
	"$programs/query" "$@" || echo "query failed with status $?"
}

# run_stock PROVIDER [ADDRESS]: its stderr is kept for layer_lines.
run_stock() {
	"$programs/stock_program" "$1" ${2:+"$2"} 2>"$scratch/stderr" ||
		echo "status $?$(tail -n 3 "$scratch/stderr")"
}

# run_on_core PROVIDER
run_on_core() {
	run_stock "$1" "$SETTLE_ADDR"
}

# What the layer printed in the last run, without the endpoint numbers.
layer_lines() {
	sed -n 's/endpoint=[0-9]* //; /^ofi_settle:/p' "$scratch/stderr"
}

# Runs a command as if the layer were not installed.
uninstalled() {
	mkdir -p "$scratch/empty"
	FI_PROVIDER_PATH=$scratch/empty "$@"
}

summary='ofi_settle: type=rdm posted=8 completed=6 failed=0 canceled=2'
both_summaries=$summary$'\n'$summary
