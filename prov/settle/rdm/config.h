/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings of libfabric and ofi_rxm that the RDM endpoint obeys. */
#ifndef SETTLE_RDM_CONFIG_H
#define SETTLE_RDM_CONFIG_H

#include "base/quirks.h"

struct settle_rdm_config {
	/* The longest message that goes in one packet, and in segments. */
	size_t eager_limit;
	size_t segment_limit;
	/* What an atomic's packet may hold, which is sometimes less. */
	size_t buffer_size;
	/* The depths of a connection's queues, or of the shared one. */
	size_t core_tx_size;
	size_t core_rx_size;
	size_t expected_peers;
	/* Milliseconds between two looks for connection events. */
	uint64_t event_interval;
	bool shared_receives;
	bool rendezvous_by_write;
	bool progress_thread;
	bool removal_disconnects;
};

void settle_rdm_config_read(struct settle_rdm_config *config,
			    const struct settle_quirks *quirks);

#endif
