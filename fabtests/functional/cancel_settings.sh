#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# The promises in force for each way in, and the spellings of times.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

all='close peer_loss cancel keepalive'

# status [PROVIDER]
status() {
	"$programs/status" -p "${1:-$rxm;ofi_settle}" -e rdm \
		-s "$SETTLE_ADDR" 2>"$scratch/stderr" || echo "status $?"
}

expect "by name, all promises hold" "$all 0" "$(status)"
expect "and nothing is printed" "" "$(layer_lines)"
expect "as a hook too" "$all 0" "$(FI_HOOK=settle status "$rxm")"
expect "and with both" "$all 0" "$(FI_HOOK=settle status)"

expect "under another hook" "$all 0" "$(FI_HOOK=noop status)"
expect "nothing is printed either" "" "$(layer_lines)"
expect "beside another hook" "$all 0" "$(FI_HOOK='settle;noop' status)"
expect "with write rendezvous" "$all 0" "$(FI_OFI_RXM_USE_RNDV_WRITE=1 status)"
expect "by the short name" "$all 0" "$(status "$core;ofi_settle")"

for pair in 2=2000 0.5=500 250ms=250 ' 3 S =3000' 1min=60000; do
	expect "DEADLINE='${pair%=*}'" "$all deadline ${pair#*=}" \
		"$(FI_OFI_SETTLE_DEADLINE=${pair%=*} status)"
done
for off in 0 off Never; do
	expect "KEEPALIVE and DEADLINE='$off'" "close peer_loss cancel 0" \
		"$(FI_OFI_SETTLE_KEEPALIVE=$off FI_OFI_SETTLE_DEADLINE=$off status)"
	expect "and no complaint" "" "$(layer_lines)"
done

times=(CANCEL_GRACE CONNECT_TIMEOUT DEADLINE KEEPALIVE RECONNECT_TIMEOUT)
for bad in soon -1 2x; do
	for name in "${times[@]}"; do
		export "FI_OFI_SETTLE_$name=$bad"
	done
	expect "'$bad' keeps the defaults" "$all 0" "$(status)"
	expect "'$bad' is named once for each" "$(printf '%s\n' "${times[@]}")" \
		"$(layer_lines | sed "s/.*SETTLE_\(.*\)=\"$bad\" is not a time.*/\1/" | sort)"
done
finish
