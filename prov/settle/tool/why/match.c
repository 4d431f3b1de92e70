/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/match.h"

static unsigned int compare(const struct node *node, const struct edge *receive,
			    const struct edge *message)
{
	return tag_compare(node->format, receive->operation,
			   message->operation) |
	       (receive->peer && receive->peer != message->peer ? IN_SOURCE :
								  0);
}

/* In a collective, other ranks may be ahead of the one that is awaited. */
static bool is_near_miss(const struct node *node, const struct edge *receive,
			 unsigned int difference)
{
	struct envelope envelope;

	if (difference != IN_TAG && difference != IN_COMMUNICATOR &&
	    difference != IN_SOURCE)
		return false;
	envelope = tag_decode(node->format, receive->operation);
	return !envelope.acknowledgement &&
	       !(envelope.collective && difference == IN_SOURCE);
}

/* One from the right source says more than one from another. */
struct near_miss find_near_miss(struct node *node, miss_filter *counts)
{
	struct near_miss best = { 0 };

	for (size_t i = 0; i < node->wait_count; i++) {
		const struct edge *receive = &node->waits[i];

		for (size_t j = 0;
		     settle_kind_receives(receive->operation->kind) &&
		     j < node->message_count;
		     j++) {
			struct near_miss miss = {
				node, *receive, node->messages[j],
				compare(node, receive, &node->messages[j])
			};

			if (!is_near_miss(node, receive, miss.difference) ||
			    !counts(&miss))
				continue;
			if (miss.difference != IN_SOURCE)
				return miss;
			best = best.receiver ? best : miss;
		}
	}
	return best;
}

bool is_in_transit(const struct node *node, const struct edge *wait)
{
	const struct operation *operation = wait->operation;
	const struct peer *ours = node_link(node, wait->peer),
			  *theirs = node_link(wait->peer, node);
	struct edge message = { operation, (struct node *)node };

	if (ours && (ours->state == SETTLE_PEER_RESUMING ||
		     (theirs && (ours->sent != theirs->received ||
				 theirs->sent != ours->received))))
		return true;
	if (settle_kind_receives(operation->kind)) {
		for (size_t i = 0; i < wait->peer->wait_count; i++) {
			message = (struct edge){ wait->peer->waits[i].operation,
						 wait->peer };
			if (wait->peer->waits[i].peer == node &&
			    message.operation->kind <= SETTLE_TSEND &&
			    !compare(node, wait, &message))
				return true;
		}
		return false;
	}
	if (operation->kind > SETTLE_TSEND || operation->state == RETRYING)
		return true;
	for (size_t i = 0; i < wait->peer->wait_count; i++) {
		const struct edge *receive = &wait->peer->waits[i];

		if (settle_kind_receives(receive->operation->kind) &&
		    !compare(wait->peer, receive, &message))
			return true;
	}
	return false;
}
