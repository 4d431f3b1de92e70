# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
# For the tests of the test command. Each runs in a scratch directory.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export top
scratch=$(mktemp -d) && cd "$scratch" || exit
trap 'rm -rf "$scratch"' EXIT

fail() {
	printf '%s\n' "$output" "line ${BASH_LINENO[-2]}: $*"
	exit 1
}

# run STATUS COMMAND...: sets output.
run() {
	local status=0
	output=$("${@:2}" 2>&1) || status=$?
	((status == $1)) || fail "exit status $status, not $1"
}

said() {
	[[ $output == *"$1"* ]] || fail "the output lacks \"$1\""
}

never_said() {
	[[ $output != *"$1"* ]] || fail "the output has \"$1\""
}
