/* SPDX-License-Identifier: BSD-2-Clause */
/* A plain MSG endpoint that plays an RDM endpoint's peer, byte by byte. */
#ifndef FT_IMPOSTOR_H
#define FT_IMPOSTOR_H

#include "rdm_support.h"
#include "rdm/wire.h"

struct ft_impostor {
	struct ft_node *node;
	/* Where it listens. */
	struct ft_name name;
	/* Its latest connection, and the other end's number for that. */
	struct ft_ep *ep;
	uint32_t conn_id;
	/* The first packet that comes on it. */
	struct ft_buf *inbox;
	const struct ft_op *arrival;
};

struct ft_impostor ft_impostor_open(void);
/* What an honest peer would connect with. */
struct settle_connect_data ft_impostor_request(const struct ft_impostor *self);
/* False if it is refused. */
bool ft_impostor_connect(struct ft_impostor *self, const struct ft_ep *to,
			 const void *data, size_t size);
/* Makes `from` connect, and answers with the first `size` bytes of the data. */
void ft_impostor_accept(struct ft_impostor *self, struct ft_ep *from,
			size_t size);
/* Waits for the other end to close the connection. */
void ft_impostor_await_end(struct ft_impostor *self);

#endif
