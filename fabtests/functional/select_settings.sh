#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Settings are listed, take the usual spellings, and name a bad value.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

query -e >"$scratch/settings"
for setting in SUMMARY CANCEL_ON_CLOSE; do
	expect "$setting is listed once, with help" 1 \
		"$(grep -c "^FI_OFI_SETTLE_$setting: ." "$scratch/settings")"
done

export FI_HOOK=settle
expect "by default, close cancels" "$rxm canceled=4" "$(run_on_core "$rxm")"
expect "by default, nothing is printed" "" "$(layer_lines)"

for yes in 1 on YES True ' on '; do
	FI_OFI_SETTLE_SUMMARY=$yes run_on_core "$rxm" >/dev/null
	expect "SUMMARY='$yes'" "$both_summaries" "$(layer_lines)"
done
for no in 0 OFF no False ' 0 '; do
	expect "CANCEL_ON_CLOSE='$no'" "$rxm canceled=0" \
		"$(FI_OFI_SETTLE_CANCEL_ON_CLOSE=$no run_on_core "$rxm")"
	expect "and no complaint" "" "$(layer_lines)"
done

for bad in maybe 2 onn; do
	export FI_OFI_SETTLE_CANCEL_ON_CLOSE=$bad
	expect "'$bad' keeps the default" "$rxm;ofi_settle canceled=4" \
		"$(run_on_core "$rxm;ofi_settle")"
	expect "'$bad' is named once" \
		"ofi_settle: FI_OFI_SETTLE_CANCEL_ON_CLOSE=\"$bad\" is not" \
		"$(layer_lines | sed 's/ is not .*/ is not/')"
done
FI_OFI_SETTLE_CANCEL_ON_CLOSE=$'\033[2J\n\xc2\x9b' run_on_core "$rxm" >/dev/null
expect "escape codes stay text" '"\x1b[2J\x0a\xc2\x9b"' "$(layer_lines | grep -o '".*"')"
expect "unused, the layer cancels nothing" "$rxm canceled=0" "$(FI_HOOK='' run_on_core "$rxm")"
expect "a bad value is ignored while the layer is unused" "" "$(layer_lines)"
finish
