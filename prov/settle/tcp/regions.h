/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The memory that a peer's read or write names. It is looked up for each part
 * of the transfer, with the domain's keys locked, so that nothing touches a
 * region once it has been closed.
 */
#ifndef SETTLE_TCP_REGIONS_H
#define SETTLE_TCP_REGIONS_H

#include "tcp/tcp.h"

/* False if any of it is not open to that access. */
bool settle_regions_resolve_locked(struct settle_keys *keys,
				   const struct fi_rma_iov *regions,
				   size_t count, uint64_t access,
				   struct settle_vector *memory);
/* Ends the connection, as stock does: the protocol has no way to refuse. */
void settle_regions_refuse(struct settle_tcp_conn *conn);
/* Writes it back from the processor's caches, for persistent memory. */
void settle_regions_commit(const struct settle_vector *memory);

#endif
