/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * ofi_rxm's protocol: an RDM endpoint over the core provider's connected
 * endpoints, used through the public API.
 */
#ifndef SETTLE_RXM_RXM_H
#define SETTLE_RXM_RXM_H

#include "rdm/rdm.h"
#include "rxm/work.h"

#define SETTLE_COMPLETION_BATCH 32

struct settle_rxm {
	struct settle_rdm rdm;

	/* The core provider's objects. */
	struct fi_info *core_info;
	struct fid_eq *eq;
	struct fid_pep *listener;
	struct fid_cq *cq;
	struct fid_ep *srx;
	bool listening;

	struct settle_works works;
	size_t shared_posted;

	/* Sends and arrivals that a peer's packet can name. */
	struct settle_table sends;
	struct settle_table arrivals;
	uint64_t next_msg_id;

	struct settle_table conns_by_id;
	struct settle_table conns_by_fid;
	uint32_t next_conn_id;
	/* Connections with something left to post. */
	struct settle_list blocked;
	struct settle_list requests;
	int socket_hint;

	/* Completions that have been read, and how many have been handled. */
	struct fi_cq_tagged_entry batch[SETTLE_COMPLETION_BATCH];
	size_t entry_size;
	size_t batch_size;
	size_t batch_done;
	uint64_t batch_number;
	uint64_t completions;
	uint64_t next_events;
};

static inline struct settle_rxm *settle_to_rxm(void *rdm)
{
	return rdm;
}

#endif
