/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A plain MSG endpoint that plays an RDM endpoint's peer, byte by byte. It
 * alone in the harness includes a header of the layer, so fabtest.h leaves it
 * out.
 */
#ifndef FT_RAW_PEER_H
#define FT_RAW_PEER_H

#include "fabtest.h"
#include "rxm/wire.h"

struct ft_raw_peer {
	struct ft_node *node;
	/* Where it listens. */
	struct ft_name name;
	/* The process id that it accepts with. */
	uint32_t pid;
	/* Its latest connection, and the other end's number for that. */
	struct ft_ep *ep;
	uint32_t conn_id;
	/* The first packet that comes on it. */
	struct ft_buf *inbox;
	const struct ft_op *arrival;
	/* The data of the latest request to it. */
	struct settle_connect_data heard;
};

struct ft_raw_peer ft_raw_peer_open(void);
/* What an honest peer would connect with. */
struct settle_connect_data ft_raw_peer_request(const struct ft_raw_peer *self);
/*
 * Each of these ends its earlier connection, unless self->ep was set to NULL.
 * The first is false if it is refused. The second makes `from` connect, and
 * answers with the first `size` bytes of the data.
 */
bool ft_raw_peer_connect(struct ft_raw_peer *self, const struct ft_ep *to,
			 const void *data, size_t size);
void ft_raw_peer_accept(struct ft_raw_peer *self, struct ft_ep *from,
			size_t size);
/* Makes `from` connect, and turns it down. */
void ft_raw_peer_reject(struct ft_raw_peer *self, struct ft_ep *from,
			enum settle_reject_reason reason);
/* Waits for the other end to close the connection. */
void ft_raw_peer_await_end(struct ft_raw_peer *self);

/* Waits for the first packet, a rendezvous request, and returns its region. */
struct ft_remote ft_raw_peer_await_offer(const struct ft_raw_peer *self);
/* The first FT_SMALL bytes of a region, or NULL if the read fails. */
const char *ft_raw_peer_read(const struct ft_raw_peer *self,
			     struct ft_remote remote);

#endif
