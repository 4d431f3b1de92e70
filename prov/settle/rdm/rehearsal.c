/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/rehearsal.h"

#include "base/socket.h"
#include "rdm/conn.h"

static bool is_meant(const struct settle_break *request,
		     const struct settle_conn *conn)
{
	const struct settle_peer *peer = conn->peer;

	if (request->rank >= 0)
		return peer->process.pid && peer->process.rank == request->rank;
	return !request->peer.family ||
	       settle_name_equal(&request->peer, &peer->name);
}

static uint32_t break_those_meant(struct settle_rdm *rdm,
				  struct settle_break request)
{
	struct settle_conn *conn;
	uint32_t count = 0;

	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link) {
		bool carries = conn->state == SETTLE_CONN_UP ||
			       (conn->session.interrupted &&
				conn->state < SETTLE_CONN_UP);

		if (!carries || !is_meant(&request, conn))
			continue;
		settle_socket_prepare_reset(settle_conn_socket(conn));
		settle_conn_break(conn, SETTLE_END_LOST, FI_ECONNRESET);
		count++;
	}
	return count;
}

void settle_rehearsal_run(struct settle_rdm *rdm)
{
	struct settle_rehearsal *rehearsal = rdm->rehearsal;
	uint32_t asked = atomic_load(&rehearsal->asked);

	if (asked - rdm->rehearsed > SETTLE_BREAKS_KEPT)
		rdm->rehearsed = asked - SETTLE_BREAKS_KEPT;
	while (rdm->rehearsed != asked) {
		uint32_t slot = rdm->rehearsed++ % SETTLE_BREAKS_KEPT;

		rehearsal->broken +=
			break_those_meant(rdm, rehearsal->requests[slot]);
	}
	atomic_store(&rehearsal->taken, asked);
}
