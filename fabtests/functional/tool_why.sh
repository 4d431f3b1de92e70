#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# fi_settle why on saved snapshots. Those in snapshots/ are the first release's.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool
need jq
need dot
saved=$SETTLE_SOURCE/fabtests/functional/snapshots

# job RANKS OPERATIONS LATE
job() {
	awk -v ranks="$1" -v each="$2" -v late="$3" -f "$saved/job.awk"
}

# cause ARGUMENT...: the first line, and the status.
cause() {
	outcome "$tool" why "$@" | sed -n '1p; $p' | xargs -d '\n'
}

# edited FILTER: of three ranks that wait in a circle.
edited() {
	job 3 1 -1 | jq -c "$1" | cause -
}

expect 'version 1: a mismatch' 'Tag mismatch: rank 1 waits for tag 8, but rank 0 has sent tag 7. status 3' \
	"$(cause "$saved/version1-tag-large.json")"
expect 'version 1: a deadlock' 'Deadlock: rank 1 waits for rank 2, which waits for rank 1. status 3' \
	"$(cause "$saved/version1-sends.json")"
expect_like 'version 1: a straggler' 'Straggler: rank 2 (pid *) is stopped, and ranks 0-1, 3 wait for it. status 3' \
	"$(cause "$saved/version1-stopped.json")"
expect_like 'version 1: a list' 'Cannot tell: * status 4' "$(cause "$saved/version1-list.json")"
expect 'version 1: two looks' 'The job is making progress. status 0' \
	"$(jq '.completed += 1' "$saved/version1-sends.json" | cause "$saved/version1-sends.json" -)"
expect_like 'many lines, a byte order mark and CRLF' 'Deadlock: *' \
	"$({ printf '\xef\xbb\xbf' && jq . "$saved/version1-sends.json" | sed 's/$/\r/'; } | cause -)"
expect 'two jobs' 2 "$("$tool" why --json "$saved"/version1-{sends,stopped}.json | jq '.jobs | length')"

expect_like 'a circle' 'Deadlock: rank 0 waits for rank 2, which waits for rank 1, *' "$(edited .)"
expect 'not if one is moving' 'The job is making progress. status 0' \
	"$(edited 'select(.rank == 1).quiet_ms = 5')"
expect_like 'nor if one has only begun to wait' 'Cannot tell: *rank 1 * status 4' \
	"$(edited 'select(.rank == 1).quiet_ms = 5000')"
expect_like 'nor with shared memory' 'Cannot tell: * status 4' "$(edited '.shares_memory = true')"
expect_like 'nor if one also waits for a peer that was not seen' 'Cannot tell: *10.9.9.9:1, which was not seen*' \
	"$(edited 'select(.rank == 1).endpoints[0].operations |= . + [.[0] | .peer = "10.9.9.9:1"]')"
# shellcheck disable=SC2016 # jq expands it
linked='.endpoints[0].peers = [range(3) | {connection: $state, address: "10.0.\(.).1:4000", age_ms: 9000, sent: $sent}]'
expect_like 'nor if a message is on its way' 'Cannot tell: *' "$(edited "\"connected\" as \$state | 1 as \$sent | $linked")"
expect_like 'but if all have arrived' 'Deadlock: *' "$(edited "\"connected\" as \$state | 0 as \$sent | $linked")"
expect_like 'a broken link' 'Unreachable: rank 2 * cannot be reached, and ranks 0-1 wait for it. status 3' \
	"$(edited "select(.rank < 2) | (if .rank == 0 then \"resuming\" else \"connected\" end) as \$state | 0 as \$sent |
		$linked | .endpoints[0].peers[2] += {pid: 5, rank: 2, host: \"far\"}")"
expect_like 'nobody is late where most compute' 'Cannot tell: *' "$(job 3 2 -1 |
	jq -c 'select(.rank > 0).unpolled_ms = 60000' | cause -)"
expect_like 'even if only one of them is awaited' 'Cannot tell: *' "$(job 8 1 -1 |
	jq -c 'select(.rank > 0).unpolled_ms = 60000' | cause -)"
expect_like 'probes in a circle' 'Deadlock: *' \
	"$(MALLOC_PERTURB_=85 edited '.endpoints[0] |= (.attempts = [.operations[0] | .state = "probing"] | .operations = [])')"
early='select(.rank == 0).endpoints[0].unexpected = [{kind: "tsend", peer: "10.0.1.1:4000", tag: 0, state: "unexpected"}]'
expect_like "another rank's early message does not hide a deadlock" 'Deadlock: *' "$(edited "$early")"
expect_like 'one stalled endpoint of a busy process' 'The job is making progress*' \
	"$(edited '.occasion = "stall" | .quiet_ms = 0')"

expect 'ranks share a line' '  ranks 0-510, 512-1023 on n0, n1, n2 and 13 more hosts' \
	"$(job 1024 1023 511 | "$tool" why - | sed -n '$s/ have waited.*//p')"
expect_like 'a large circle stays readable' '[1-4]' \
	"$(job 3000 3 -1 | "$tool" why --json - | jq '.jobs[0].groups | length')"

good=$(job 3 1 -1)
damaged() {
	expect_like "damaged: $1" "fi_settle: $scratch/bad.json*$2*status 1" "$(outcome "$tool" why "$scratch/bad.json")"
}
damaged 'no file' 'No such file'
: >"$scratch/bad.json" && damaged empty 'it is empty'
echo "${good:0:99}" >"$scratch/bad.json" && damaged 'cut short' 'ends in the middle'
printf 'PK\3\4\0\0' >"$scratch/bad.json" && damaged binary 'line 1: not a snapshot'
echo '[]' >"$scratch/bad.json" && damaged 'other JSON' '"version" is missing'
while IFS='|' read -r edit message; do
	job 1 1 -1 | jq -c "$edit" >"$scratch/bad.json" && damaged "$edit" "$message"
done <<'EDITS'
.version = 2|"version" is not 1
.pid = -4|"pid" is out of range
.rank = "0"|"rank" has the wrong type
.endpoints = [7]|"endpoints" holds something other
.endpoints[0].address = "x"|"address" is not an address
.endpoints[0].operations[0].kind = "x"|"kind" has an unknown value
EDITS
expect_like 'the rest is still analysed' "fi_settle: $scratch/bad.json*Deadlock: *status 3" \
	"$(outcome "$tool" why "$scratch/bad.json" - <<<"$good")"

job 3 1 2 | jq -c '(.host, .command) = "<b>\"\\&\u001b[2J"' >"$scratch/hostile.json"
for form in '' --json --dot --html; do
	# shellcheck disable=SC2086
	"$tool" why $form "$scratch/hostile.json" >"$scratch/out$form"
	expect "a hostile name: $form" '3 0' "$? $(grep -c $'\033' "$scratch/out$form")"
done
expect 'in JSON' '<b>"\\&\x1b[2J' "$(jq -r '.jobs[0].causes[0].culprits[0].host' "$scratch/out--json")"
expect 'in HTML' 0 "$(grep -c '<b>"' "$scratch/out--html")"
expect 'the page fetches nothing' 0 "$(grep -cE '<script|src=|href="[^#]' "$scratch/out--html")"
expect 'Graphviz draws it' '3 2' \
	"$(dot -Tjson "$scratch/out--dot" | jq -r '"\(.objects | length - 1) \(.edges | length)"')"
finish
