/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An agent is a peer process that does what the test tells it to. These
 * variables, when set, vary every test that uses one:
 *
 *   LOSS_PEER_CONNECTS  the agent makes the RDM connection
 *   LOSS_STOCK_PEER     the agent runs without the layer
 *   LOSS_NO_MR_LOCAL    the test passes no descriptors, so the layer registers
 *   LOSS_AUTO_PROGRESS  the test's domain has FI_PROGRESS_AUTO
 *   LOSS_PEER_ADDRESS   the agent's address, if it is not that of -s
 */
#ifndef FT_AGENT_H
#define FT_AGENT_H

#include "transfer.h"

#define FT_AGENT_SEED 0x77696e

/* What one process needs to know to reach another. */
struct ft_contact {
	struct ft_name name;
	struct ft_remote pattern; /* to read: holds FT_AGENT_SEED */
	struct ft_remote scratch; /* to write */
};

struct ft_agent {
	struct ft_peer *process;
	struct ft_contact contact;
	struct ft_ep *ep; /* ours, which several agents may share */
	fi_addr_t addr;
	/* Ours, for operations whose data is of no interest. */
	struct ft_buf *buf;
};

/* An agent is a fork of the test, so a function's address holds there too. */
struct ft_command {
	void (*action)(const struct ft_command *command);
	enum ft_kind kind;
	size_t size;
	uint64_t tag;
	struct ft_contact contact;
};

/* Within an action: the agent's endpoint, aimed at the test. */
extern struct ft_ep *ft_agent_self;

/* The peer function of a case. */
void ft_agent_main(struct ft_peer *parent);
#define FT_AGENT_CASE(function, endpoint_types, count)                       \
	{                                                                    \
		.name = #function, .run = (function), .peer = ft_agent_main, \
		.types = (endpoint_types), .peers = (count)                  \
	}

/* The test's endpoint: config, which may be NULL, with the variations. */
struct ft_ep *ft_loss_ep(const struct ft_config *config);

struct ft_agent ft_agent_at(struct ft_ep *ep, const struct ft_contact *contact);
/* On RDM the two know each other's address, but have no connection yet. */
struct ft_agent ft_agent_start(struct ft_ep *ep);
void ft_agent_connect(struct ft_agent *agent);
struct ft_agent ft_agent_connected(struct ft_ep *ep);
/* A new process at the old address. The test makes no progress meanwhile. */
void ft_agent_restart(struct ft_agent *agent);

/* Both return when the agent has done it; the second makes no progress. */
void ft_agent_run(struct ft_agent *agent, const struct ft_command *command);
void ft_agent_run_quietly(struct ft_agent *agent,
			  const struct ft_command *command);
/* A send carries the pattern that its tag seeds, and a receive expects it. */
void ft_agent_post(struct ft_agent *agent, enum ft_kind kind, size_t size,
		   uint64_t tag);
void ft_agent_post_action(const struct ft_command *command);
/* Its latest operation must succeed. */
void ft_agent_await(struct ft_agent *agent);
/* ft_flush() in each direction. */
void ft_agent_flush_from(struct ft_agent *agent);
void ft_agent_flush_to(struct ft_agent *agent);
/* Between commands an agent makes progress, unless it is stalled. */
void ft_agent_stall(struct ft_agent *agent);
void ft_agent_resume(struct ft_agent *agent);
void ft_agent_kill(struct ft_agent *agent);

/* The test's own operations on an agent, with agent->buf. */
struct ft_op *ft_try_post_to(struct ft_agent *agent, enum ft_kind kind,
			     size_t size, uint64_t tag);
struct ft_op *ft_post_to(struct ft_agent *agent, enum ft_kind kind, size_t size,
			 uint64_t tag);

#endif
