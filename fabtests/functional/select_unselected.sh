#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Installed but not selected, the layer changes nothing.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

# The shared-memory providers put the process id in their addresses, whose
# length therefore varies too.
answers() {
	query -v "$@" | sed -E -e 's,(fi_(shm|sm2)://)[0-9]+,\1,' \
		-e '/addr_format: FI_ADDR_STR/,/src_addr:/{/_addrlen:/d}'
}

# same_answers WHAT [QUERY ARGUMENTS]
same_answers() {
	local without
	without=$(uninstalled answers "${@:2}")
	expect_like "$1: stock answers" '*prov_name: *' "$without"
	expect "$1" "$without" "$(answers "${@:2}")"
}

expect "the plugin is installed" 1 "$(query -e | grep -c SETTLE_SUMMARY:)"
same_answers "NULL hints"
same_answers "$rxm in hints" -p "$rxm"
for filter in "$core" "$rxm" '^shm'; do
	FI_PROVIDER=$filter same_answers "FI_PROVIDER=$filter"
done

export FI_OFI_SETTLE_SUMMARY=1
expect "a stock program loses its receives as before" "$rxm canceled=0" \
	"$(run_on_core "$rxm")"
expect "and the layer prints nothing" "" "$(layer_lines)"
finish
