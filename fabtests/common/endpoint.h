/* SPDX-License-Identifier: BSD-2-Clause */
/* Endpoints, and bringing them together within a process or across two. */
#ifndef FT_ENDPOINT_H
#define FT_ENDPOINT_H

#include <rdma/fi_endpoint.h>

#include "node.h"
#include "peer.h"

/* Lives as long as its node. It is the context of its fid. */
struct ft_ep {
	struct ft_node *node;
	struct fid_ep *ep; /* NULL once closed */
	fi_addr_t dest;	   /* the latest partner; FI_ADDR_UNSPEC on MSG */
	bool connected;	   /* FI_CONNECTED was read */
	bool shut_down;	   /* FI_SHUTDOWN was read */
	int cm_error;	   /* an EQ error was read */
	struct ft_ep *next;
};

struct ft_name {
	char bytes[128];
};

/* verbs wants a MSG endpoint's destination when it is opened. */
struct fi_info *ft_info_towards(const struct ft_node *node,
				const void *address);
/* Bound to the node's queues and enabled. */
struct ft_ep *ft_ep_open(struct ft_node *node);
/* The same, from a connection request or from ft_info_towards(). */
struct ft_ep *ft_ep_open_with(struct ft_node *node, struct fi_info *info);
/* With no partner, on a node of its own. */
struct ft_ep *ft_lone_ep(const struct ft_config *config);
void ft_ep_close(struct ft_ep *ep);

struct ft_name ft_name_of(struct fid *fid);
/*
 * Inserts name in the AV and makes it ep->dest. On MSG, replaces ep->ep with a
 * new endpoint for that destination and starts to connect: post afterwards.
 */
void ft_aim(struct ft_ep *ep, const struct ft_name *name);
/* MSG: opens the node's passive endpoint, if it has none yet. */
struct ft_name ft_listen(struct ft_node *node);
/* MSG: reads the EQ into the flags of the endpoints. ft_progress() does not. */
void ft_poll_eq(struct ft_node *node);

/* Opens an endpoint on other, and connects the two or swaps addresses. */
struct ft_ep *ft_link(struct ft_ep *ep, struct ft_node *other);
/* The same across processes: one side joins, the other welcomes. */
void ft_join(struct ft_ep *ep, struct ft_peer *peer);
struct ft_ep *ft_welcome(struct ft_node *node, struct ft_peer *peer);

struct ft_pair {
	struct ft_ep *a;
	struct ft_ep *b;
};

/* Two nodes in this process, with one linked endpoint each. */
struct ft_pair ft_pair_open(const struct ft_config *config);

#endif
