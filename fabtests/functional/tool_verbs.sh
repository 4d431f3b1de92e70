#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# doctor and pending on an RDMA device.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool

said=$(outcome "$tool" doctor)
expect_like 'doctor sees the device' '*ok       RDMA device *' "$said"
expect_like 'doctor opens it' '*protected endpoint: verbs;ofi_rxm*status 0' "$said"
expect 'the promises are in force' 4 "$(grep -c '^ok  *in force: ' <<<"$said")"
expect 'a datagram domain is no device' 0 "$(grep -c 'RDMA device .*-dgram' <<<"$said")"
expect_like 'MSG endpoints by name' '*protected endpoint: verbs;ofi_settle*status 0' \
	"$(FI_PROVIDER='verbs;ofi_settle' outcome "$tool" doctor)"

start_waiter rdm spin
expect 'pending' "$(waiter_peers)" "$(peers_shown "$pid")"
stop
finish
