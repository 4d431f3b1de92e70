/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The RDM endpoint: peers, connections and matching, whichever wire protocol
 * carries the messages. Its engine's lock covers all of it.
 */
#ifndef SETTLE_RDM_RDM_H
#define SETTLE_RDM_RDM_H

#include "fabric/ep.h"
#include "rdm/domain.h"
#include "rdm/hello.h"
#include "rdm/match.h"
#include "rdm/vector.h"
#include "track/request.h"

/* An operation's entry in the tracker, with what the protocol adds to it. */
struct settle_rdm_op {
	struct settle_op op;
	/* On its connection's list; if it is a directed receive, its peer's. */
	struct settle_list link;
	union {
		struct {
			struct settle_conn *conn;
			/* At most one of these. The last is tcp's. */
			struct settle_work *work;
			union {
				struct settle_send *send;
				struct settle_frame *frame;
			};
			/* A failure that the operation itself caused. */
			int err;
			int prov_errno;
			/* It was cancelled or is overdue, and must end now. */
			bool aborting;
			/* Unless zero: the peer was asked to drop it then. */
			uint64_t withdrawn;
		} tx;
		struct {
			struct settle_posted posted;
			/* Of a multi-receive buffer: what is left. */
			struct iovec buffer;
			void *desc;
			union {
				/* In place of those, if there are several. */
				struct settle_vector *vector;
				/* Entries for the messages that are landing. */
				struct settle_op *spares;
			};
			uint32_t landing;
			/* Why a buffer with messages landing was withdrawn. */
			int err;
		} rx;
	};
};

struct settle_rdm {
	struct settle_ep ep;
	const struct settle_protocol *protocol;
	struct settle_rdm_domain *domain;
	const struct settle_rdm_config *config;
	const struct settle_quirks *quirks;
	/* Sends, and receives, shorter than this may take rdm/fast.c. */
	size_t fast_limits[2];
	size_t tx_size;
	size_t max_size;
	size_t rma_iov_limit;
	size_t min_multi_recv;
	struct settle_thread *thread;
	/* It has descriptors to sleep on. */
	bool waits;
	/* It is closing, so it starts nothing new. */
	bool closing;
	struct settle_name name;
	/* Zero if it has no sessions. */
	uint64_t identity;
	uint32_t hellos;
	/* The requests of fi_settle break, and how many it has seen. */
	uint32_t rehearsed;
	struct settle_rehearsal *rehearsal;
	/* The process that opened it; that has begun to exit. */
	pid_t owner;
	bool exiting;
	struct settle_list exit_link;

	/* The latest crash of a peer, and when it was learned of, or zero. */
	struct settle_crash crash;
	uint64_t crash_time;
	/* How many operations had succeeded at the last look, and since when.
	 */
	uint64_t successes;
	uint64_t last_success_time;
	/* See rdm/mpi.h. */
	bool has_rank;
	bool under_ulfm;
	bool keeps_receives;

	/* Plain and tagged. */
	struct settle_matcher matchers[2];
	uint64_t receives_posted;
	/* Messages that a peek has claimed, by the application's context. */
	struct settle_table claimed;
	struct settle_list claims;
	/* Held for cancelled sends that the peer may yet receive. */
	size_t copied_bytes;

	struct settle_table peers;
	struct settle_list all_peers;
	struct settle_peer **by_addr;
	size_t addr_capacity;
	/* Peers with directed receives: lost ones, and those not yet met. */
	struct settle_list suspects;
	struct settle_list unmet;
	/* Losses that have not been read. */
	struct settle_list losses;
	size_t loss_count;

	struct settle_list conns;
	size_t handshakes;
	/* Connections that wait to be closed, or need a look from the timer. */
	struct settle_list broken;
	struct settle_list watched;
	struct settle_list lingering;
	/* Those that hold a burst. */
	struct settle_list holding;
	/* Sessions that have no connection up. */
	struct settle_list interrupted;

	/* Progress must be tried again unprompted, as when memory runs out. */
	bool needs_retry;
	bool retry_scheduled;
	uint64_t next_keepalive;
	bool keeping_alive;

	/* See rdm/status.h. */
	uint32_t former_peer_count;
	uint32_t notes_taken;
	uint32_t free_note_count;
	uint8_t free_notes[SETTLE_NOTES];
	struct settle_rdm_status status;
};

static inline struct settle_rdm_op *settle_rdm_op(struct settle_op *op)
{
	return settle_container(op, struct settle_rdm_op, op);
}

static inline struct settle_rdm *settle_to_rdm(void *fid)
{
	return fid;
}

static inline void settle_rdm_retry_later(struct settle_rdm *rdm)
{
	if (!rdm->retry_scheduled)
		settle_ep_alert(&rdm->ep);
	rdm->needs_retry = rdm->retry_scheduled = true;
}

/*
 * Room for that much of a cancelled send, or NULL. `needed` is for the rest of
 * one message on a connection, and may go past the limit.
 */
static inline char *settle_rdm_alloc_copy(struct settle_rdm *rdm, size_t len,
					  bool needed)
{
	/* The most that we hold of messages that nobody may ever receive. */
	const size_t most = (size_t)256 << 20;
	bool fits = len <= most && rdm->copied_bytes <= most - len;
	char *copy = fits || needed ? malloc(len) : NULL;

	rdm->copied_bytes += copy ? len : 0;
	return copy;
}

static inline void settle_rdm_free_copy(struct settle_rdm *rdm, char *copy,
					size_t len)
{
	rdm->copied_bytes -= copy ? len : 0;
	free(copy);
}

#endif
