/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The socket beneath a tcp endpoint, which libfabric does not give away. The
 * descriptor is found by its addresses, and is valid until the endpoint closes.
 */
#ifndef SETTLE_BASE_SOCKET_H
#define SETTLE_BASE_SOCKET_H

#include "base/util.h"

#include <rdma/fi_endpoint.h>

/* Negative if there is none. The search starts at *hint, and updates it. */
int settle_socket_find(struct fid_ep *ep, int *hint);

/* Bytes since it connected. Without a socket, these give a new large value. */
uint64_t settle_socket_received(int fd);
uint64_t settle_socket_written(int fd);
/* Bytes that the peer's kernel has yet to acknowledge. */
size_t settle_socket_unacknowledged(int fd);
bool settle_socket_is_full(int fd);

/* Kernel keepalive carries no data. SETTLE_NEVER turns it off. */
void settle_socket_keep_alive(int fd, uint64_t quiet_ms);
/* The kernel gave up on it for want of an answer. */
bool settle_socket_timed_out(int fd);

/*
 * Before libfabric 1.18, tcp keeps a read whose answer has begun to arrive on
 * two lists. A shutdown or close then reports it twice and frees it twice. The
 * end of the stream, though, it handles well. So this shuts the socket down,
 * and lets tcp find that out. It takes no entry from the queue.
 */
void settle_socket_end_half_read(struct fid_ep *ep, struct fid_cq *cq);

#endif
