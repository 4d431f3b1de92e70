# SPDX-License-Identifier: BSD-2-Clause
# Usage: awk -v ranks=N -v each=N -v late=RANK -f job.awk
#
# The snapshots of an Open MPI job in which each rank has so many receives from
# those before it. The late one is stopped; if it is -1, they wait in a circle.
function address(rank) {
	return sprintf("\"10.%d.%d.1:4000\"", rank / 256, rank % 256)
}

BEGIN {
	for (rank = 0; rank < ranks; rank++) {
		printf "{\"version\": 1, \"pid\": %d, \"command\": \"app\", \"rank\": %d, ", 100 + rank, rank
		printf "\"state\": \"%s\", \"host\": \"n%d\", ", rank == late ? "stopped" : "running", rank / 64
		printf "\"mpi\": \"openmpi\", \"quiet_ms\": 60000, \"unpolled_ms\": 0, \"endpoints\": "
		printf "[{\"type\": \"rdm\", \"address\": %s, \"operations\": [", address(rank)
		for (i = 1; i <= each; i++) {
			peer = (rank + ranks - i % ranks) % ranks
			printf "%s{\"kind\": \"trecv\", \"peer\": %s, \"fi_addr\": %d, ", (i > 1 ? ", " : ""), address(peer), peer
			printf "\"size\": 8, \"tag\": %d, \"ignore\": 4294967296, \"tag_hex\": \"0x%x\", ", rank, rank
			printf "\"age_ms\": 60000, \"state\": \"awaiting_message\"}"
		}
		print "]}]}"
	}
}
