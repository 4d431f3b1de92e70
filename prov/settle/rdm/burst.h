/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Holding a burst of small sends until the next poll, to pass them on together.
 * The first few to a peer since the last poll go at once, so that a send
 * overlaps with what the program does next. One that is held has not completed,
 * and its data has been copied, since an exit passes it on too.
 */
#ifndef SETTLE_RDM_BURST_H
#define SETTLE_RDM_BURST_H

#include "rdm/conn.h"

#define SETTLE_SENT_AT_ONCE 4
/* These go without a poll, so that the peer has something to do meanwhile. */
#define SETTLE_MOST_HELD 64
#define SETTLE_LONGEST_HELD 8000

/* Nobody need poll after a send that reports nothing. */
static inline bool settle_burst_suits(const struct settle_request *request)
{
	return request->kind <= SETTLE_TSEND && !request->inject &&
	       !request->silent && request->len <= SETTLE_LONGEST_HELD;
}

/* Counts a send. True if it may be held. */
static inline bool settle_burst_is_on(struct settle_conn *conn,
				      const struct settle_request *request)
{
	uint32_t poll = settle_progress_of(&conn->rdm->ep.member)->polls;

	if (!settle_burst_suits(request))
		return false;
	if (conn->burst.poll != poll) {
		conn->burst.poll = poll;
		conn->burst.sends = 0;
	}
	return ++conn->burst.sends > SETTLE_SENT_AT_ONCE &&
	       conn->rdm->config->holds_bursts;
}

/* It holds one send. */
void settle_burst_begin(struct settle_conn *conn);

/* It holds one more. False if they must go now. */
static inline bool settle_burst_grow(struct settle_conn *conn)
{
	return ++conn->burst.held < SETTLE_MOST_HELD;
}

/* It has passed them on. */
static inline void settle_burst_end(struct settle_conn *conn)
{
	settle_list_remove(&conn->burst.link);
}

/* At the start of a round of progress. */
static inline void settle_bursts_end(struct settle_rdm *rdm)
{
	settle_progress_of(&rdm->ep.member)->polls++;
	while (!settle_list_empty(&rdm->holding))
		rdm->protocol->send_burst(settle_list_first(
			&rdm->holding, struct settle_conn, burst.link));
}

#endif
