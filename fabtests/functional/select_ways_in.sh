#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# However the layer is selected, each operation is tracked once.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

export FI_OFI_SETTLE_SUMMARY=1
name="$rxm;ofi_settle"

# tracked_once WHAT HINT NAME_SEEN
tracked_once() {
	expect "$1" "$3 canceled=4" "$(run_on_core "$2")"
	expect "$1: one summary per endpoint" "$both_summaries" \
		"$(layer_lines | grep posted=)"
}

tracked_once "name in hints" "$name" "$name"
FI_PROVIDER=$name tracked_once "name in FI_PROVIDER" - "$name"
for hooks in settle 'settle;noop' 'noop;settle' 'settle;settle'; do
	FI_HOOK=$hooks tracked_once "FI_HOOK=$hooks" "$rxm" "$rxm"
done
for hooks in settle noop 'settle;noop' 'noop;settle'; do
	FI_HOOK=$hooks tracked_once "name and FI_HOOK=$hooks" "$name" "$name"
done
FI_HOOK=settle FI_PROVIDER=$rxm tracked_once "hook and FI_PROVIDER" - "$rxm"
finish
