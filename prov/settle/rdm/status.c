/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/status.h"

#include "status/shared.h"

#define FORMER_PEERS_KEPT 64

void settle_rdm_status_init(struct settle_rdm *rdm)
{
	settle_list_init(&rdm->status.peers);
	settle_list_init(&rdm->status.former_peers);
	rdm->status.last_call = rdm->status.last_news = settle_now();
	for (int i = SETTLE_NOTES; i--;)
		rdm->free_notes[rdm->free_note_count++] = (uint8_t)i;
	rdm->ep.status.rdm = &rdm->status;
}

static void drop(struct settle_peer_status *status)
{
	settle_list_remove(&status->link);
	settle_shared_free(status, sizeof(*status));
}

static void drop_first(struct settle_list *list)
{
	drop(settle_list_first(list, struct settle_peer_status, link));
}

void settle_rdm_status_destroy(struct settle_rdm *rdm)
{
	while (!settle_list_empty(&rdm->status.peers))
		drop_first(&rdm->status.peers);
	while (!settle_list_empty(&rdm->status.former_peers))
		drop_first(&rdm->status.former_peers);
}

/* It takes the place of a former peer at that address. */
struct settle_peer_status *
settle_peer_status_open(struct settle_rdm *rdm, const struct settle_name *name)
{
	struct settle_peer_status *status;

	settle_list_for_each(&rdm->status.former_peers,
			     struct settle_peer_status, status, link) {
		if (settle_name_equal(&status->name, name)) {
			drop(status);
			rdm->former_peer_count--;
			break;
		}
	}
	status = settle_shared_alloc(sizeof(*status));
	if (!status)
		return NULL;
	status->name = *name;
	settle_list_append(&rdm->status.peers, &status->link);
	return status;
}

void settle_peer_status_close(struct settle_rdm *rdm,
			      struct settle_peer_status *status)
{
	if (status->state < SETTLE_PEER_DISCONNECTED) {
		drop(status);
		return;
	}
	status->retry.since = 0;
	settle_list_move(&rdm->status.former_peers, &status->link);
	if (rdm->former_peer_count == FORMER_PEERS_KEPT)
		drop_first(&rdm->status.former_peers);
	else
		rdm->former_peer_count++;
}

void settle_attempt_note(struct settle_attempt *attempt,
			 const struct settle_request *request, uint64_t now)
{
	bool goes_on =
		attempt->since && now < attempt->latest + SETTLE_ATTEMPT_GAP;

	*attempt = (struct settle_attempt){
		.since = goes_on ? attempt->since : now,
		.latest = now,
		.tag = request->tag,
		.ignore = request->kind == SETTLE_TRECV ? request->ignore : 0,
		.size = request->len,
		.addr = (uint32_t)request->addr,
		.kind = request->kind,
	};
}
