/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/peer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/settings.h"
#include "rdm/status.h"

#define LOSSES_KEPT 65536

static struct settle_peer *find(struct settle_rdm *rdm,
				const struct settle_name *name)
{
	struct settle_table_link *link =
		settle_table_find(&rdm->peers, settle_name_hash(name));

	for (; link; link = settle_table_next(link)) {
		struct settle_peer *peer =
			settle_container(link, struct settle_peer, by_name);

		if (settle_name_equal(&peer->name, name))
			return peer;
	}
	return NULL;
}

struct settle_peer *settle_peer_get(struct settle_rdm *rdm,
				    const union settle_sockaddr *address)
{
	struct settle_peer *peer;
	struct settle_name name;

	settle_name_from(&name, address);
	peer = find(rdm, &name);
	if (peer)
		return settle_peer_hold(peer);
	peer = calloc(1, sizeof(*peer));
	if (!peer)
		return NULL;
	peer->name = name;
	peer->status = settle_peer_status_open(rdm, &name);
	if (!peer->status) {
		free(peer);
		return NULL;
	}
	peer->address = *address;
	settle_list_init(&peer->receives);
	settle_list_init(&peer->suspect_link);
	settle_list_init(&peer->unmet_link);
	settle_list_init(&peer->loss_link);
	settle_list_append(&rdm->all_peers, &peer->link);
	settle_table_insert(&rdm->peers, &peer->by_name,
			    settle_name_hash(&name));
	return settle_peer_hold(peer);
}

void settle_peer_put(struct settle_rdm *rdm, struct settle_peer *peer)
{
	if (--peer->references)
		return;
	settle_table_remove(&rdm->peers, &peer->by_name);
	settle_list_remove(&peer->unmet_link);
	settle_list_remove(&peer->link);
	settle_peer_status_close(rdm, peer->status);
	free(peer);
}

void settle_peers_destroy(struct settle_rdm *rdm)
{
	struct settle_peer *peer;

	settle_list_for_each_safe(&rdm->all_peers, struct settle_peer, peer,
				  link)
		free(peer);
	settle_rdm_status_destroy(rdm);
	settle_table_destroy(&rdm->peers);
	free(rdm->by_addr);
}

int settle_peer_resolve(struct settle_rdm *rdm, fi_addr_t addr,
			struct settle_peer **peer)
{
	union settle_sockaddr address;

	if (!settle_av_table_lookup(&rdm->ep.av->table, addr, &address)) {
		SETTLE_WARN(EP_DATA,
			    "address %" PRIu64
			    " is not in the address vector\n",
			    addr);
		return -FI_EINVAL;
	}
	if (!settle_grow_array(&rdm->by_addr, &rdm->addr_capacity, addr,
			       sizeof(struct settle_peer *)))
		return -FI_EAGAIN;
	*peer = rdm->by_addr[addr] = settle_peer_get(rdm, &address);
	if (!*peer)
		return -FI_EAGAIN;
	(*peer)->behind_firewall |=
		settle_av_table_find(&rdm->ep.av->table, &(*peer)->name)
			.behind_firewall;
	return 0;
}

void settle_peer_remember(struct settle_rdm *rdm, struct settle_peer *peer)
{
	fi_addr_t addr =
		settle_av_table_find(&rdm->ep.av->table, &peer->name).addr;

	if (addr != FI_ADDR_NOTAVAIL)
		settle_peer_at(rdm, addr, &peer);
}

const char *settle_peer_text(const struct settle_peer *peer,
			     char text[SETTLE_PEER_TEXT])
{
	const struct settle_process *process = &peer->process;
	size_t len = strlen(settle_name_text(&peer->name, text));
	char rank[24] = "";

	if (process->rank >= 0)
		snprintf(rank, sizeof(rank), "rank %d, ", process->rank);
	if (process->pid)
		snprintf(text + len, SETTLE_PEER_TEXT - len,
			 " (%spid %u on %s)", rank, process->pid,
			 process->host);
	return text;
}

bool settle_peer_take_loss(struct settle_rdm *rdm,
			   struct fi_settle_lost_peer *lost)
{
	struct settle_peer *peer;

	if (settle_list_empty(&rdm->losses))
		return false;
	peer = settle_list_first(&rdm->losses, struct settle_peer, loss_link);
	lost->addr = settle_av_table_find(&rdm->ep.av->table, &peer->name).addr;
	lost->err = peer->unread_loss;
	settle_name_to(&peer->name, &lost->name);
	lost->pid = peer->process.pid;
	lost->rank = peer->process.pid ? peer->process.rank : -1;
	memcpy(lost->host, peer->process.host, sizeof(lost->host));
	lost->orderly = peer->unread_goodbye;
	settle_list_remove(&peer->loss_link);
	rdm->loss_count--;
	settle_peer_put(rdm, peer);
	return true;
}

void settle_peer_report_loss(struct settle_rdm *rdm, struct settle_peer *peer,
			     int err)
{
	struct fi_settle_lost_peer forgotten;

	atomic_fetch_add(&rdm->ep.status.peers_lost, 1);
	peer->unread_loss = err;
	peer->unread_goodbye = peer->said_goodbye;
	peer->loss_counted = true;
	if (!settle_list_empty(&peer->loss_link))
		return;
	settle_list_append(&rdm->losses, &settle_peer_hold(peer)->loss_link);
	if (++rdm->loss_count > LOSSES_KEPT)
		settle_peer_take_loss(rdm, &forgotten);
}

void settle_peer_await(struct settle_rdm *rdm, struct settle_peer *peer)
{
	if (!settle_list_empty(&peer->unmet_link))
		return;
	peer->awaited_since = settle_now();
	settle_list_append(&rdm->unmet, &peer->unmet_link);
}

void settle_peer_suspect(struct settle_rdm *rdm, struct settle_peer *peer)
{
	if (!settle_list_empty(&peer->suspect_link) ||
	    settle_list_empty(&peer->receives) || rdm->keeps_receives)
		return;
	peer->reconnect_time = settle_now() + SETTLE_RECONNECT_DELAY;
	peer->reconnect_order = rdm->receives_posted;
	settle_list_append(&rdm->suspects,
			   &settle_peer_hold(peer)->suspect_link);
	settle_ep_alert(&rdm->ep);
}

void settle_peer_clear_suspicion(struct settle_rdm *rdm,
				 struct settle_peer *peer)
{
	if (settle_list_empty(&peer->suspect_link))
		return;
	peer->reconnecting = false;
	settle_list_remove(&peer->suspect_link);
	settle_peer_put(rdm, peer);
}
