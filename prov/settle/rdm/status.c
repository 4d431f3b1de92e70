/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/status.h"

#include "rdm/conn.h"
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

bool settle_peer_status_open(struct settle_rdm *rdm, struct settle_peer *peer)
{
	peer->status = settle_shared_alloc(sizeof(*peer->status));
	if (!peer->status)
		return false;
	peer->status->name = peer->name;
	settle_list_append(&rdm->status.peers, &peer->status->link);
	return true;
}

void settle_peer_status_close(struct settle_rdm *rdm, struct settle_peer *peer)
{
	if (peer->status->state < SETTLE_PEER_DISCONNECTED) {
		drop(peer->status);
		return;
	}
	peer->status->retry.since = 0;
	settle_list_move(&rdm->status.former_peers, &peer->status->link);
	if (rdm->former_peer_count == FORMER_PEERS_KEPT)
		drop_first(&rdm->status.former_peers);
	else
		rdm->former_peer_count++;
}

static enum settle_peer_state state_of(const struct settle_peer *peer)
{
	const struct settle_conn *conn = peer->conn;

	if (conn && conn->was_up)
		return conn->session.interrupted ? SETTLE_PEER_RESUMING :
						   SETTLE_PEER_CONNECTED;
	if (peer->lost == FI_EHOSTUNREACH)
		return SETTLE_PEER_UNREACHABLE;
	if (peer->crashed)
		return SETTLE_PEER_CRASHED;
	if (peer->said_goodbye)
		return SETTLE_PEER_CLOSED;
	if (peer->lost && peer->was_connected)
		return SETTLE_PEER_DISCONNECTED;
	if (peer->lost || peer->refusing_since)
		return SETTLE_PEER_REFUSING;
	return conn ? SETTLE_PEER_CONNECTING : SETTLE_PEER_UNCONNECTED;
}

void settle_peer_status_update(struct settle_peer *peer)
{
	struct settle_peer_status *status = peer->status;
	enum settle_peer_state state = state_of(peer);

	if (state != status->state)
		status->since = settle_now();
	status->state = state;
	status->process = peer->process;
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

static void take_slot(struct settle_rdm *rdm, struct settle_message *message)
{
	message->note =
		&rdm->status.notes[rdm->free_notes[--rdm->free_note_count]];
	*message->note =
		(struct settle_note){ message->match.peer->status,
				      message->match.tag, message->size,
				      rdm->notes_taken++, message->tagged };
}

void settle_note_add(struct settle_rdm *rdm, struct settle_message *message)
{
	rdm->status.kept++;
	rdm->status.waiting++;
	message->note = NULL;
	if (rdm->free_note_count)
		take_slot(rdm, message);
}

void settle_note_remove(struct settle_rdm *rdm, struct settle_message *message)
{
	rdm->status.waiting--;
	if (!message->note)
		return;
	message->note->peer = NULL;
	rdm->free_notes[rdm->free_note_count++] =
		(uint8_t)(message->note - rdm->status.notes);
}

void settle_notes_catch_up(struct settle_rdm *rdm)
{
	struct settle_message *message;

	for (size_t i = 0; i < settle_count_of(rdm->matchers); i++) {
		settle_list_for_each(&rdm->matchers[i].unexpected,
				     struct settle_message, message,
				     match.link) {
			if (!rdm->free_note_count)
				return;
			if (!message->note)
				take_slot(rdm, message);
		}
	}
}
