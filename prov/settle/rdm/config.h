/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings of libfabric's providers that the RDM endpoint obeys. */
#ifndef SETTLE_RDM_CONFIG_H
#define SETTLE_RDM_CONFIG_H

#include "base/quirks.h"

struct settle_rdm_config {
	/* The longest inject, and in rxm the longest message of one packet. */
	size_t eager_limit;
	size_t min_multi_recv;
	/* What an atomic's operands may take up. Zero if there are none. */
	size_t atomic_room;
	/* What messages need of a region that has FI_SEND, or FI_RECV. */
	uint64_t send_access;
	uint64_t recv_access;
	/* The depths of a core endpoint's queues, or of the shared one. */
	size_t core_tx_size;
	size_t core_rx_size;
	bool shared_receives;
	/* A promise of automatic progress is kept with a thread. */
	bool thread_if_promised;
	bool progress_thread;
	/* The application must poll, so a burst can wait for that. */
	bool holds_bursts;
	bool removal_disconnects;
	/* Progress on one endpoint is progress on all of its domain's. */
	bool shared_progress;

	/* rxm's alone. */
	size_t segment_limit;
	/* What a receive buffer takes: see SETTLE_WIDE_PACKET. */
	size_t packet_limit;
	size_t expected_peers;
	/* Milliseconds between two looks for connection events. */
	uint64_t event_interval;
	bool rendezvous_by_write;

	/* tcp's alone: what stock holds of a peer's unexpected messages. */
	size_t most_saved;
	size_t longest_saved;
	uint16_t lowest_port;
	uint16_t highest_port;
	/* Negative to go by the traffic class. */
	int no_delay;
	/* Peers cannot connect to us. */
	bool behind_firewall;
};

/* These read a variable as libfabric does, and say so if it is malformed. */
size_t settle_config_size(const char *name, size_t fallback);
bool settle_config_switch(const char *name, bool fallback);

#endif
