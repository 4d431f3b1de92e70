/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The RDM endpoint: reliable datagrams over the core provider's connected
 * endpoints, in ofi_rxm's wire protocol. Its engine's lock covers all of it.
 */
#ifndef SETTLE_RDM_RDM_H
#define SETTLE_RDM_RDM_H

#include "fabric/ep.h"
#include "rdm/domain.h"
#include "rdm/match.h"
#include "rdm/work.h"
#include "track/request.h"

#define SETTLE_COMPLETION_BATCH 32

/* An operation's entry in the tracker, with what the protocol adds to it. */
struct settle_rdm_op {
	struct settle_op op;
	/* On its connection's list; if it is a directed receive, its peer's. */
	struct settle_list link;
	union {
		struct {
			struct settle_conn *conn;
			/* At most one of these. */
			struct settle_work *work;
			struct settle_send *send;
			/* A failure that the operation itself caused. */
			int err;
			int prov_errno;
			/* It was cancelled or is overdue, and must end now. */
			bool aborting;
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
	struct settle_rdm_domain *domain;
	const struct settle_rdm_config *config;
	const struct settle_quirks *quirks;
	size_t tx_size;
	size_t max_size;
	size_t min_multi_recv;
	struct settle_thread *thread;
	/* It is closing, so it starts nothing new. */
	bool closing;

	/* The core provider's objects. */
	struct fi_info *core_info;
	struct fid_eq *eq;
	struct fid_pep *listener;
	struct fid_cq *cq;
	struct fid_ep *srx;
	bool waits;
	bool listening;
	struct settle_name name;

	struct settle_works works;
	size_t shared_posted;

	/* Plain and tagged, by enum settle_wire_op. */
	struct settle_matcher matchers[2];
	uint64_t receives_posted;
	/* Messages that a peek has claimed, by the application's context. */
	struct settle_table claimed;
	struct settle_list claims;

	/* Sends and arrivals that a peer's packet can name. */
	struct settle_table sends;
	struct settle_table arrivals;
	uint64_t next_msg_id;
	/* Held for cancelled sends that the peer may yet receive. */
	size_t copied_bytes;

	struct settle_table peers;
	struct settle_list all_peers;
	struct settle_peer **by_addr;
	size_t addr_capacity;
	/* Lost peers that have directed receives, and unread losses. */
	struct settle_list suspects;
	struct settle_list losses;
	size_t loss_count;

	struct settle_list conns;
	struct settle_table conns_by_id;
	struct settle_table conns_by_fid;
	uint32_t next_conn_id;
	size_t handshakes;
	/* Connections with something left to post, or waiting to be closed. */
	struct settle_list blocked;
	struct settle_list broken;
	/* Those that need a look from the timer. */
	struct settle_list watched;
	struct settle_list requests;
	struct settle_list lingering;
	int socket_hint;

	/* Completions that have been read, and how many have been handled. */
	struct fi_cq_tagged_entry batch[SETTLE_COMPLETION_BATCH];
	size_t entry_size;
	size_t batch_size;
	size_t batch_done;
	uint64_t batch_number;
	uint64_t completions;
	/* Memory has run out, so progress must be tried again unprompted. */
	bool needs_retry;
	bool retry_scheduled;
	uint64_t next_events;
	uint64_t next_keepalive;
	bool keeping_alive;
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

#endif
