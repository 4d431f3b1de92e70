# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
# For the commands that run many cases. contrib/check --resume lists those that
# have passed, one a line, in the file $KEPT_CASES.

declare -A kept_cases=()

load_kept_cases() {
	local name
	while IFS= read -r name; do
		kept_cases[$name]=yes
	done <"${KEPT_CASES:-/dev/null}"
	unset KEPT_CASES
}

is_kept() {
	[[ -n ${kept_cases[$1]:-} ]]
}
