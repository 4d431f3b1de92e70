#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Claims and multi-receive on an RDM endpoint that is not the layer's own.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

offered=$(uninstalled query -p tcp)
expect_like 'stock libfabric has tcp' '*tcp FI_EP_MSG*' "$offered"
grep -qx 'tcp FI_EP_RDM' <<<"$offered" ||
	skip 'tcp has no RDM endpoint of its own before libfabric 1.18'

# passes PROGRAM [CASE...]
passes() {
	FI_HOOK=settle "$SETTLE_BUILD/fabtests/functional/$1" -p tcp -e rdm \
		-s "$SETTLE_ADDR" "${@:2}"
	expect "$1" 0 $?
}

passes api_peek peek_leaves_the_message claims_in_any_order close_with_claims \
	discard claim_needs_a_peek claim_behind_full_queue
passes api_multi_recv many_slices unexpected_messages flag_by_default \
	large_then_small cancel_and_close
finish
