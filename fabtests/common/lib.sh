# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2034 # the scripts that source this use them
# The harness of the shell tests, which runfabtests starts with no layer selected.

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

# What has failed so far stays a failure.
skip() {
	echo "$*"
	exit $((failures ? 1 : 77))
}

need() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# expect_like WHAT PATTERN GOT
expect_like() {
	# shellcheck disable=SC2053 # it is a pattern
	if [[ $3 == $2 ]]; then expect "$1" "" ""; else expect "$1" "$2" "$3"; fi
}

# outcome COMMAND...: all its output, then "status N".
outcome() {
	"$@" 2>&1
	echo "status $?"
}

# output COMMAND...: the same, but silent about success.
output() {
	"$@" 2>&1 || echo "status $?"
}

# library FILE: compiles standard input.
library() {
	cc -shared -fPIC -o "$1" -x c -
}

# eventually COMMAND...
eventually() {
	local end=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < end)) || return
		sleep 0.1
	done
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

# The rest is for tests of fi_settle, which call this first. The tool has to find
# the plugins by itself.
use_tool() {
	tool=$SETTLE_BUILD/prov/settle/tool/fi_settle
	waiter=$programs/waiter
	mock=$programs/mock
	plugins=$(realpath "$SETTLE_BUILD/prov/settle/.libs")
	unset FI_PROVIDER_PATH NO_COLOR "${!OMPI_@}" "${!PMI@}" "${!SLURM_@}"
	# A leak must not pass for the tool's own status 1.
	export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}exitcode=99
}

# json FILTER [ARGUMENT...]: of fi_settle pending.
json() {
	output "$tool" pending --json "${@:2}" | jq -ac "$1" 2>&1
}

# start COMMAND...: a waiter or a mock. Sets pid, and own, peer1 and peer2.
start() {
	rm -f "$scratch"/{in,out} && mkfifo "$scratch"/{in,out}
	"$@" <"$scratch/in" >"$scratch/out" &
	started=$!
	exec 7>"$scratch/in" 8<"$scratch/out"
	read -r pid own peer1 peer2 <&8
	[[ $pid =~ ^[0-9]+$ ]] && return
	echo "FAILED: $* did not start: $pid $own $peer1 $peer2"
	exit 1
}

# start_waiter rdm|msg CASE
start_waiter() {
	local provider=$rxm
	[[ $1 == rdm ]] || provider=$core
	start "$tool" run -- "$waiter" -p "$provider" -e "$1" -s "$SETTLE_ADDR" "$2"
}

stop() {
	exec 7>&-
	wait "$started" || expect "the process ends well" 0 $?
}

# Leaves out ages, and the widths of columns.
timeless() {
	sed -E 's/ [0-9.]+(s|min|h)  / AGE /; s/ +/ /g; s/^ //; s/ $//'
}

# peers_shown PID: the lists of operations.
peers_shown() {
	output "$tool" pending "$@" | timeless | grep -Ev '^(process|endpoint|posted|connection) |^$'
}

# What an RDM waiter has pending.
waiter_peers() {
	echo "peer $peer2: 2 pending
trecv 100 B AGE awaiting_message tag 0xfedcba9876543211
tsend 524288 B AGE awaiting_peer tag 0x33
peer $peer1: 1 pending
tsend 1048576 B AGE awaiting_peer tag 0x22
peer any: 11 pending"
	printf 'trecv 300 B AGE awaiting_message tag 0x4%d\n' {0..7}
	echo '... and 3 more: 1 recv, 2 trecv'
}
