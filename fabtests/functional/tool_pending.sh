#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# fi_settle pending and metrics, on real processes.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool

need jq

is_in_state() {
	[[ $(json .state "$pid") == "\"$1\"" ]]
}

check_text() {
	expect 'a spinning process' "$(waiter_peers)" "$(peers_shown "$pid")"
	expect_like 'the headings' "process $pid (waiter), rank 7, *: 14 pending

endpoint 1: rdm on tcp* at $own
  posted 16, completed 2, failed 0, canceled 0, pending 14, peers lost 0
*" "$(output "$tool" pending "$pid")"
	expect --all 14 "$(peers_shown --all "$pid" | grep -c ' B AGE ')"
	expect_like 'the list' "$pid 7 * 3 14 AGE waiter" \
		"$("$tool" pending 2>/dev/null | timeless | grep "^$pid ")"
}

check_json() {
	expect 'JSON: the process' "[1,$pid,\"waiter\",7,14,false]" \
		"$(json '[.version, .pid, .command, .rank, .pending, .torn]' "$pid")"
	expect 'JSON: every operation, oldest first' \
		"[100,1048576,524288$(printf ',300%.0s' {1..10}),400]" \
		"$(json '[.endpoints[].operations[].size]' "$pid")"
	expect 'JSON: an operation' \
		"[\"trecv\",\"$peer2\",1,\"0xfedcba9876543211\",\"awaiting_message\",true]" \
		"$(json '.endpoints[0].operations[0] |
			[.kind, .peer, .fi_addr, .tag_hex, .state, .age_ms >= 100]' "$pid")"
	expect 'JSON: a wildcard' '["recv",null,null]' \
		"$(json '.endpoints[0].operations[-1] | [.kind, .peer, .tag]' "$pid")"
	expect 'JSON: the list' 7 "$("$tool" pending --json 2>/dev/null |
		jq ".processes[] | select(.pid == $pid).rank")"
}

check_metrics() {
	local said
	said=$(output "$tool" metrics "$pid" "$pid")
	expect 'metrics: types' 9 "$(grep -Ec '^# TYPE ofi_settle_\w+ (counter|gauge)$' <<<"$said")"
	expect_like 'metrics: values' 'posted_total 18 completed_total 4 failed_total 0 '\
'canceled_total 0 peers_lost_total 0 breaks_total 0 resumes_total 0 '\
'pending 14 oldest_age_seconds [0-9]*.[0-9][0-9][0-9]' \
		"$(sed "/^#/d; s/^ofi_settle_//; s/{pid=\"$pid\",command=\"waiter\",rank=\"7\"}//" \
			<<<"$said" | xargs)"
}

check_state_file() {
	local file
	file=$(find "/proc/$pid/fd" -lname '/memfd:ofi_settle *')
	expect 'the state file is found' 1 "$(grep -ac 'ofi_settle state' "$file")"
	expect 'it has no message contents' 0 "$(grep -ac PRIVATE-PAYLOAD "$file")"
	expect 'no shared file could outlive the process' '(deleted)' \
		"$(awk '$2 == "rw-s" { print $NF }' "/proc/$pid/maps" | sort -u)"
}

watched_twice() {
	(($(grep -c "^process $pid " "$scratch/watched") >= 2))
}

OMPI_COMM_WORLD_RANK=7 SLURM_PROCID=3 start_waiter rdm spin
check_text
kill -STOP "$pid"
eventually is_in_state stopped
expect 'it is shown as stopped' 0 $?
expect 'a stopped process' "$(waiter_peers)" "$(peers_shown "$pid")"
kill -CONT "$pid"
check_json
check_metrics
check_state_file
stop

mkdir "$scratch/home" && cd "$scratch/home" || exit
HOME=$PWD TMPDIR=$PWD XDG_RUNTIME_DIR=$PWD start_waiter rdm block
eventually is_in_state sleeping
expect 'it is shown as sleeping' 0 $?
expect 'a blocked process' "$(waiter_peers)" "$(peers_shown "$pid")"
touch "$scratch/watched"
"$tool" pending --watch=50ms "$pid" >"$scratch/watched" 2>&1 &
eventually watched_twice
expect '--watch refreshes' 0 $?
kill -KILL "$pid"
wait $! 2>/dev/null
expect '--watch ends with the process' 1 $?
wait "$started" 2>/dev/null
eventually test ! -e "/proc/$pid"
expect 'a killed process leaves no file' '' "$(ls -A)"
expect_like 'a dead pid' "fi_settle: process $pid: there is no such process"$'\nstatus 1' \
	"$(outcome "$tool" pending "$pid")"

start_waiter rdm churn
expect 'a busy process still shows its oldest operation' 100 "$(
	for _ in {1..20}; do output "$tool" pending --json "$pid"; done |
		jq '.endpoints[0].operations[0].size' 2>&1 | sort -u
)"
stop

start_waiter msg spin
expect 'a MSG endpoint' "peer $peer1: 2 pending
recv 400 B AGE awaiting_message
recv 400 B AGE awaiting_message" "$(peers_shown "$pid")"
expect 'JSON: its peer has no fi_addr' "[\"$peer1\",null]" \
	"$(json '[.endpoints[].operations[]][0] | [.peer, .fi_addr]' "$pid")"
stop

start_waiter rdm undirected
expect 'a source that the provider ignores' 'peer any: 1 pending
trecv 100 B AGE awaiting_message tag 0x11' "$(peers_shown "$pid")"
stop

start_waiter rdm fork
read -r _ _ _ parent _ <"/proc/$pid/stat"
expect "a child's posts leave its parent's state alone" "$(waiter_peers)" "$(peers_shown "$parent")"
expect_like "the child does not show its parent's" '*has the hook, but no queue*status 1' \
	"$(outcome "$tool" pending "$pid")"
stop

start_waiter rdm retry
expect 'attempts and unexpected messages' "peer any: 1 tried again and again
trecv 0 B AGE probing tag 0x66
peer $peer2: 1 tried again and again
tsend 7 B AGE retrying tag 0x77
peer $peer1: 128 unexpected
$(printf 'tsend 5 B - unexpected tag 0x55\n%.0s' {1..8})
... and 120 more: 120 tsend
... and 2 more unexpected" "$(peers_shown "$pid")"
expect_like 'a loss that failed nothing, and each connection' \
	"*0 pending, retrying on -FI_EAGAIN*peers lost 1*to $peer1: closed for*, pid $pid on *to $peer2: connecting*" \
	"$(output "$tool" pending "$pid")"
expect_like 'several pids, one of them wrong' "fi_settle: process $$: *process $pid (*status 1" \
	"$(outcome "$tool" pending $$ "$pid")"
expect_like 'why sees the retries' '*has waited for * for room to send tag 0x77*' "$(output "$tool" why --pid "$pid")"
stop

ulimit -f 1024
start_waiter msg spin
expect_like 'a file size limit hides it, and does no harm' '*file size limit*status 1' \
	"$(outcome "$tool" pending "$pid")"
stop
finish
