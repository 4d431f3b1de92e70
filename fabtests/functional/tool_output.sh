#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Summaries, names that need escaping, and colour.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool

need jq
need script

# Counts the lines with colour, if the input is a report at all.
escapes() {
	local text
	text=$(cat)
	[[ $text == *"process $pid "* ]] && grep -c $'\033' <<<"$text"
}

# escapes_on_terminal [VARIABLE=value...]
escapes_on_terminal() {
	env TERM=xterm SHELL=/bin/bash "$@" \
		script -qec "$(printf '%q pending %d' "$tool" "$pid")" /dev/null | escapes
}

start "$mock" none
expect 'many peers are summarised' '... and 3 more peers, with 4 pending (--all shows them)' \
	"$(peers_shown "$pid" | tail -n 1)"
expect '--all shows them' 18 "$(peers_shown --all "$pid" | grep -c '^peer ')"
expect_like 'standing buffers go last, and have no age' $'*\nstanding buffers: 2\nmulti_recv 0 B - *' \
	"$(peers_shown --all "$pid")"
expect 'every kind' 'send tsend write read atomic fetch recv trecv claim multi_recv' \
	"$(json '.endpoints[].operations | (.[:9][], .[-1]).kind' "$pid" | xargs)"
expect 'the states of endings' 'in_flight canceling expired peer_lost' \
	"$(json '.endpoints[].operations[:4][].state' "$pid" | xargs)"
expect 'no rank' null "$(json .rank "$pid")"
expect 'colour on a terminal' 1 "$(escapes_on_terminal)"
expect 'none with NO_COLOR' 0 "$(escapes_on_terminal NO_COLOR=1)"
expect 'none on a dumb terminal' 0 "$(escapes_on_terminal TERM=dumb)"
expect 'none in a pipe' 0 "$(TERM=xterm "$tool" pending "$pid" | escapes)"
stop

start "$mock" dgram
expect 'only the sends of a DGRAM endpoint have a peer' '[0,1,2,3,4,5,null,null,null,10]' \
	"$(json '[.endpoints[].operations[:10][].fi_addr]' "$pid")"
stop

start "$mock" noise
expect_like 'among many endpoints, the idle are left out' '*... and 200 more endpoints*' \
	"$(output "$tool" pending "$pid")"
expect '--all shows those too' 201 "$(output "$tool" pending --all "$pid" | grep -c '^endpoint ')"
stop

start "$mock" busy
said=$(output "$tool" pending "$pid")
expect 'no more than 32 busy endpoints are shown' 32 "$(grep -c '^endpoint ' <<<"$said")"
expect_like 'the rest are counted' '*... and 9 more endpoints*' "$said"
stop

start "$mock" none $'a"\\\n\033[m) Z\xff\xc3\xa9'
escaped='a"\\\x0a\x1b[m) Z\xff\xc3\xa9'
expect 'a hostile name in text, twice' 2 "$(output "$tool" pending "$pid" | grep -cF "$escaped")"
expect 'in the list' 1 "$("$tool" pending 2>/dev/null | grep "^ *$pid " | grep -cF "$escaped")"
expect 'in JSON' '["a\"\\\n\u001b[m) Z\ufffd\u00e9"]' \
	"$(json '[.command, .endpoints[].provider] | unique' "$pid")"
expect 'in metrics' "ofi_settle_pending{pid=\"$pid\","'command="a\"\\\n?[m) Z?é"} 20' \
	"$(output "$tool" metrics "$pid" | grep -a '^ofi_settle_pending')"
stop
finish
