#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Claims and multi-receive on an RDM endpoint that is not the layer's own.
set -eu
unset FI_PROVIDER
export FI_HOOK=settle
programs=${SETTLE_BUILD:?run this through runfabtests}/fabtests

if ! "$programs/common/programs/query" -p tcp | grep -qx 'tcp FI_EP_RDM'; then
	echo 'tcp has no RDM endpoint of its own before libfabric 1.18'
	exit 77
fi
options=(-p tcp -e rdm -s "$SETTLE_ADDR")
"$programs/functional/api_peek" "${options[@]}" peek_leaves_the_message claims_in_any_order \
	discard close_with_claims claim_needs_a_peek
"$programs/functional/api_multi_recv" "${options[@]}" many_slices unexpected_messages \
	flag_by_default large_then_small cancel_and_close
