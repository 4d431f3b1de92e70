#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# The layer's names resolve, and offer nothing that it cannot track.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

# The layer offers the endpoint types of the provider below, and RDM, under
# its own name.
for lower in "$core" "$rxm"; do
	name="$lower;ofi_settle"
	wanted=$(query -p "$lower" | sed -n "s/^$lower /$name /p" | sort -u)
	[ "$lower" = "$core" ] && wanted=$(sort -u <<<"$wanted
$name FI_EP_RDM")
	expect "$lower is there" 1 "$(grep -c -m 1 FI_EP_ <<<"$wanted")"
	expect "$name in hints" "$wanted" "$(query -p "$name" | sort -u)"
	expect "$name in FI_PROVIDER, NULL hints" "$wanted" \
		"$(FI_PROVIDER=$name query | sort -u)"
	# verbs itself refuses some of its answers as hints.
	refused=$(FI_PROVIDER=$lower query -a | grep -m 1 'no answer')
	expect "$name: answers work as hints" "$wanted" \
		"$(FI_PROVIDER=$name query -a | sort -u | grep -vxF "${refused:--}")"

	FI_PROVIDER=$name query -v >"$scratch/attributes"
	expect "$name: attributes are listed" 1 "$(grep -c -m 1 max_ep_stx_ctx: "$scratch/attributes")"
	expect "$name: withheld features are not listed" "" "$(grep -E \
		-e 'FI_(COLLECTIVE|TRIGGER|BUFFERED_RECV|PROTO_RDMA_CM_IB_XRC)' \
		-e 'max_ep_stx_ctx: [1-9]' \
		-e 'max_ep_[tr]x_ctx: ([2-9]|[0-9]{2})' "$scratch/attributes")"
done

for feature in collective trigger scalable shared_tx xrc; do
	expect "asking for $feature finds nothing" "" "$(
		FI_PROVIDER="$core;ofi_settle,$rxm;ofi_settle" query -w $feature
	)"
done

for lower in sockets 'udp;ofi_rxd' no_such_provider; do
	expect "no name over $lower" "" "$(query -p "$lower;ofi_settle")"
done
finish
