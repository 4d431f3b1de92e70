#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Replays the README's hung MPI job, and compares what fi_settle says of it.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool

need mpirun.openmpi
need jq

# pid_of RANK: once it has an operation pending.
pid_of() {
	"$tool" pending --json 2>/dev/null | jq -e ".processes[] |
		select(.command == \"$name\" and .rank == $1 and .pending == 1).pid"
}

anonymous() {
	timeless | sed -E 's/(process |:)[0-9]+/\1N/; s/\(\w+\)/(NAME)/; s/sleeping/running/; /^$/d'
}

name=tags$$
mpicc.openmpi -Wall -Wextra -Werror -o "$scratch/$name" \
	"$SETTLE_SOURCE/contrib/examples/mismatched_tags.c" || exit
FI_PROVIDER=$rxm FI_TCP_IFACE=lo mpirun.openmpi --allow-run-as-root --oversubscribe \
	--bind-to none --mca btl self --mca oob_tcp_if_include lo --mca plm isolated \
	--mca mpi_yield_when_idle 1 -n 2 --mca pml cm --mca mtl ofi \
	--mca mtl_ofi_provider_include tcp "$tool" run -- "$scratch/$name" &
job=$!

for rank in 0 1; do
	eventually pid_of $rank >/dev/null
	expect "rank $rank, as in the README" \
		"$(grep -A 5 "^process .*, rank $rank," "$SETTLE_SOURCE/README.md" | anonymous)" \
		"$(output "$tool" pending "$(pid_of $rank)" | anonymous)"
done
kill "$job"
wait "$job"
finish
