#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# fi_settle break, on a process that has both ends of two connections.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool
need jq

breaks() {
	json '[.endpoints[0] | .breaks, .resumes, .pending, .peers_lost]' "$pid"
}

has_breaks() {
	[[ $(breaks) == "$1" ]]
}

export OMPI_COMM_WORLD_RANK=7
start_waiter rdm spin
expect 'another rank' "process $pid: broke 0 connections" "$(output "$tool" break "$pid" 8)"
expect 'by address' "process $pid: broke 1 connection" "$(output "$tool" break "$pid" "$peer1")"
eventually has_breaks '[1,0,14,0]'
expect 'the JSON counts it, and nothing has failed' '[1,0,14,0]' "$(breaks)"
expect_like 'by rank' "process $pid: broke [12] connection*" "$(output "$tool" break "$pid" 7)"
expect_like 'the metrics' '*ofi_settle_breaks_total{*} 2*ofi_settle_resumes_total{*} 0*' \
	"$(output "$tool" metrics "$pid")"
kill -STOP "$pid"
expect 'a stopped process' "process $pid: will break at its next libfabric call" \
	"$(output "$tool" break "$pid")"
kill -CONT "$pid"
expect_like 'a peer that is no peer' '*"host:x" is neither a rank nor an address*status 2' \
	"$(outcome "$tool" break "$pid" host:x)"
expect_like 'no process id' '*break takes a process id*status 2' "$(outcome "$tool" break)"
stop

start_waiter msg spin
expect 'connected endpoints' "fi_settle: process $pid: it has no RDM endpoint
status 1" "$(outcome "$tool" break "$pid")"
stop
expect_like 'a process without the layer' '*does not use the layer*status 1' "$(outcome "$tool" break $$)"
finish
