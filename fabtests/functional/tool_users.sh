#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Only the same user, or root, reads a process.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool

((EUID == 0)) || skip 'it takes root to be two other users'
need setpriv
owner=(setpriv --reuid 61001 --regid 61001 --clear-groups)
other=(setpriv --reuid 61002 --regid 61001 --clear-groups)

# They may not be let into the build tree.
mkdir "$scratch"/{tool,.libs}
cp "$tool" "$waiter" "$scratch/tool"
cp "$plugins"/*.so "$scratch/.libs"
chmod -R a+rX "$scratch"
cd "$scratch" || exit
tool=$scratch/tool/fi_settle
export LD_LIBRARY_PATH=$scratch/.libs
# Or a coverage build complains that it cannot write its counters.
umask 0
mkdir "$scratch/counters"
export GCOV_PREFIX=$scratch/counters
"${owner[@]}" test -x "$tool" || skip "another user cannot run programs in $scratch"

start "${owner[@]}" "$tool" run tool/waiter -p "$rxm" -e rdm -s "$SETTLE_ADDR" spin
expect_like 'the same user' '*: 14 pending*status 0' \
	"$(outcome "${owner[@]}" "$tool" pending "$pid")"
expect_like 'another user, of the same group' \
	"fi_settle: process $pid: @(only its own user, or root, may read it|there is no such process)
status 1" "$(outcome "${other[@]}" "$tool" pending "$pid")"
expect "it is not in the other user's list" 'status 0' \
	"$(outcome "${other[@]}" "$tool" pending | grep -E "^ *$pid |^status")"
if readlink "/proc/$pid/exe" >/dev/null; then
	expect 'root' "$(waiter_peers)" "$(peers_shown "$pid")"
else
	expect_like 'root without CAP_SYS_PTRACE' '*only its own user*status 1' \
		"$(outcome "$tool" pending "$pid")"
fi
expect_like 'only its own user breaks it' "process $pid: broke 2 connections*status 0" \
	"$(outcome "${owner[@]}" "$tool" break "$pid")"
expect_like 'not another' "fi_settle: process $pid: @(only its own user may break*|there is no such process)
status 1" "$(outcome "${other[@]}" "$tool" break "$pid")"
expect_like 'nor root' '*only its own user may break*status 1' "$(outcome "$tool" break "$pid")"
stop
finish
