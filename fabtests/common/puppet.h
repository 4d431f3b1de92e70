/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A puppet is a peer process that does what the test tells it to. These
 * variables, when set, vary every test that uses one:
 *
 *   LOSS_PEER_CONNECTS  the puppet makes the RDM connection
 *   LOSS_STOCK_PEER     the puppet runs without the layer
 *   LOSS_NO_MR_LOCAL    the test passes no descriptors, so rxm registers
 *   LOSS_AUTO_PROGRESS  the test's domain has FI_PROGRESS_AUTO
 *   LOSS_PEER_ADDRESS   the puppet's address, if it is not that of -s
 */
#ifndef FT_PUPPET_H
#define FT_PUPPET_H

#include "fabtest.h"

#define PUPPET_WINDOW_SEED 0x77696e

/* What one process needs to know to reach another. */
struct contact {
	struct ft_name name;
	struct ft_remote pattern; /* to read: holds PUPPET_WINDOW_SEED */
	struct ft_remote scratch; /* to write */
};

struct puppet {
	struct ft_peer *process;
	struct contact contact;
	struct ft_ep *ep; /* ours, which several puppets may share */
	fi_addr_t addr;
	struct ft_buf
		*buf; /* ours, for operations whose data is of no interest */
};

/* A puppet is a fork of the test, so a function's address holds there too. */
struct order {
	void (*action)(const struct order *order);
	enum ft_kind kind;
	size_t size;
	uint64_t tag;
	struct contact contact;
};

/* Within an action: the puppet's endpoint, aimed at the test. */
extern struct ft_ep *puppet_self;

/* The peer function of a case. */
void puppet_main(struct ft_peer *parent);
#define PUPPET_CASE(function, endpoint_types, count)                       \
	{                                                                  \
		.name = #function, .run = (function), .peer = puppet_main, \
		.types = (endpoint_types), .peers = (count)                \
	}

/* The test's endpoint: config, which may be NULL, with the variations. */
struct ft_ep *loss_ep_open(const struct ft_config *config);

struct puppet puppet_at(struct ft_ep *ep, const struct contact *contact);
/* On RDM the two know each other's address, but have no connection yet. */
struct puppet puppet_start(struct ft_ep *ep);
void puppet_connect(struct puppet *puppet);
struct puppet puppet_connected(struct ft_ep *ep);
/* A new process at the old address. The test makes no progress meanwhile. */
void puppet_restart(struct puppet *puppet);

/* Both return when the puppet has done it; the second makes no progress. */
void puppet_order(struct puppet *puppet, const struct order *order);
void puppet_order_quietly(struct puppet *puppet, const struct order *order);
/* A send carries the pattern that its tag seeds, and a receive expects it. */
void puppet_post(struct puppet *puppet, enum ft_kind kind, size_t size,
		 uint64_t tag);
void puppet_post_action(const struct order *order);
/* Its latest operation must succeed. */
void puppet_await(struct puppet *puppet);
/* Between orders a puppet makes progress, unless it is stalled. */
void puppet_stall(struct puppet *puppet);
void puppet_resume(struct puppet *puppet);
void puppet_kill(struct puppet *puppet);

/* The test's own operations on a puppet, with puppet->buf. */
struct ft_op *try_post_to(struct puppet *puppet, enum ft_kind kind, size_t size,
			  uint64_t tag);
struct ft_op *post_to(struct puppet *puppet, enum ft_kind kind, size_t size,
		      uint64_t tag);

#endif
