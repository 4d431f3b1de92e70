#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Bad state gets a clear message, never a crash or a hang.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool

need jq

# refused DAMAGE MESSAGE
refused() {
	start "$mock" "$1"
	expect "$1" "fi_settle: process $pid: $2"$'\nstatus 1' "$(outcome "$tool" pending "$pid")"
	stop
}

# torn DAMAGE OPERATIONS: what comes before the damage is still shown.
torn() {
	start "$mock" "$1"
	expect_like "$1" '*an entry was torn*status 0' "$(outcome "$tool" pending --all "$pid")"
	expect "$1, in JSON" "[true,$2]" "$(json '[.torn, .pending]' "$pid")"
	stop
}

refused empty 'its state is damaged, or not set up yet'
refused magic 'its state is damaged, or not set up yet'
refused short_header 'its state is damaged'
refused segments 'its state is damaged'
refused version \
	"it runs another version of the layer (9.9, state format 999); use that version's fi_settle"
torn short_list 10
torn loop 20
torn endpoint_loop 20
torn pointer 5
torn kind 4
torn noise 20

expect_like 'a pid that now belongs to another program' '*does not use the layer*status 1' \
	"$(outcome "$tool" pending $$)"
expect_like 'metrics of it' '*does not use the layer*status 1' "$(outcome "$tool" metrics $$)"
finish
