#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# The hook steps aside over providers that it does not know.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

export FI_OFI_SETTLE_SUMMARY=1
tried=0

# steps_aside PROVIDER [ADDRESS]
steps_aside() {
	local stock
	stock=$(uninstalled run_stock "$@")
	if [[ $stock == status* ]]; then
		echo "skipped: $1 does not work here without the layer: $stock"
		return
	fi
	tried=$((tried + 1))
	expect "$1 works as before" "$stock" \
		"$(FI_LOG_LEVEL=info FI_HOOK=settle run_stock "$@")"
	expect "$1 is not tracked" "" "$(layer_lines)"
	expect "the log names ${1##*;}" 1 \
		"$(grep -c -m 1 -E "settle:.*> .*${1##*;}" "$scratch/stderr")"
}

steps_aside sockets "$SETTLE_ADDR"
steps_aside 'udp;ofi_rxd' "$SETTLE_ADDR"
steps_aside shm
# lnx opens tcp;ofi_rxm for its own use, and works only within these limits.
ONE_ENDPOINT=1 FI_OFI_RXM_RX_SIZE=1024 FI_OFI_RXM_TX_SIZE=1024 \
	FI_LNX_PROV_LINKS='tcp;ofi_rxm:lo' steps_aside lnx
((tried)) || skip 'no other provider works here'
finish
