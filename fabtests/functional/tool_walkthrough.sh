#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Replays the README's hung MPI job, and compares what fi_settle says of it.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool

need mpirun.openmpi

anonymous() {
	sed -E 's/[0-9.]+s([ )])/AGE\1/; s/pid [0-9]+/pid N/; s/Job \w+/Job NAME/'
}

is_stuck() {
	said=$("$tool" why --patience 1 --pid "$(pgrep -n -P "$job")" 2>&1)
	(($? == 3))
}

mpicc.openmpi -Wall -Wextra -Werror -o "$scratch/tags" \
	"$SETTLE_SOURCE/contrib/examples/mismatched_tags.c" || exit
FI_TCP_IFACE=lo "$tool" run --mpi -- mpirun.openmpi --allow-run-as-root --oversubscribe \
	--bind-to none --mca btl self --mca oob_tcp_if_include lo --mca plm isolated \
	--mca mpi_yield_when_idle 1 -n 2 "$scratch/tags" &
job=$!

eventually is_stuck
expect 'as in the README' \
	"$(grep -A 6 '^Tag mismatch' "$SETTLE_SOURCE/README.md" | anonymous)" \
	"$(anonymous <<<"${said// on $HOSTNAME/ on n1}")"
kill "$job"
wait "$job"
finish
