# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2034 # the scripts that source this use them
# Shared by the tests of fi_settle.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

tool=$SETTLE_BUILD/prov/settle/tool/fi_settle
waiter=$SETTLE_BUILD/fabtests/common/programs/waiter
mock=$SETTLE_BUILD/fabtests/common/programs/mock
plugins=$(realpath "$SETTLE_BUILD/prov/settle/.libs")
unset FI_PROVIDER_PATH NO_COLOR "${!OMPI_@}" "${!PMI@}" "${!SLURM_@}"
# A leak must not pass for the tool's own status 1.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}exitcode=99

skip() {
	echo "$*"
	exit 77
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
	need cc
	cc -shared -fPIC -o "$1" -x c -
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

# eventually COMMAND...
eventually() {
	local end=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < end)) || return
		sleep 0.1
	done
}

# Leaves out ages, and the widths of columns.
timeless() {
	sed -E 's/ [0-9.]+(s|min|h)  / AGE /; s/ +/ /g; s/^ //; s/ $//'
}

# peers_shown PID: the lists of operations.
peers_shown() {
	output "$tool" pending "$@" | timeless | grep -Ev '^(process|endpoint|posted) |^$'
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
