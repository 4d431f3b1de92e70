/* SPDX-License-Identifier: BSD-2-Clause */
/* Bringing receives and messages together: posting, peeking and claiming. */
#ifndef SETTLE_RDM_RECEIVE_H
#define SETTLE_RDM_RECEIVE_H

#include "rdm/arrival.h"

ssize_t settle_receive_post(struct settle_rdm *rdm,
			    const struct settle_request *request);

/* A message has come whole. False, with no effect, without memory. */
bool settle_receive_whole(struct settle_conn *conn,
			  const struct settle_envelope *envelope,
			  const void *payload);

/* The receive that such a message would match, or NULL. */
static inline struct settle_posted *
settle_receive_find(struct settle_conn *conn,
		    const struct settle_envelope *envelope)
{
	return settle_match_find_posted(&conn->rdm->matchers[envelope->tagged],
					conn->peer, envelope->tag);
}

/* Whether a receive, or a claim, has a right to it. */
static inline bool settle_receive_is_taken(const struct settle_arrival *arrival)
{
	return arrival->matched || arrival->message.claimed;
}

/* If it is not, this makes it one that is discarded when it ends. */
void settle_receive_withdraw(struct settle_arrival *arrival);

/*
 * A message has begun. It goes to that receive, or else is kept, and counts
 * for `held` bytes.
 */
void settle_receive_begin(struct settle_arrival *arrival,
			  struct settle_posted *posted, size_t held);

/* At a close, once the connections have gone. */
void settle_receive_drop_all(struct settle_rdm *rdm);

#endif
