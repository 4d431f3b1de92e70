/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The socket beneath a tcp endpoint, which libfabric does not give away. The
 * descriptor is found by its addresses, and is valid until the endpoint closes.
 */
#ifndef SETTLE_BASE_SOCKET_H
#define SETTLE_BASE_SOCKET_H

#include "base/name.h"

#include <rdma/fi_endpoint.h>

/*
 * Negative if there is none. The search starts at *hint, and updates it. While
 * the endpoint is still connecting, say to whom; otherwise NULL.
 */
int settle_socket_find(struct fid_ep *ep, const struct settle_name *connecting,
		       int *hint);

struct settle_socket_state {
	bool connecting;
	/* It has data that the peer has not taken for a while. */
	bool backs_off;
	/* Since it was made: those that came in, and those sent again. */
	uint32_t segments;
	uint32_t retransmissions;
	/* Of keepalive or of a full window, since the last answer. */
	uint32_t probes;
	/* Milliseconds since that answer. */
	uint64_t quiet;
};

bool settle_socket_read_state(int fd, struct settle_socket_state *state);
/* For an option that only tunes it. */
void settle_socket_set(int fd, int level, int name, int value);

/* Bytes since it connected. Without a socket, these give a new large value. */
uint64_t settle_socket_received(int fd);
uint64_t settle_socket_written(int fd);
/* Bytes that the peer's kernel has yet to acknowledge. */
size_t settle_socket_unacknowledged(int fd);
bool settle_socket_is_full(int fd);

/* Drops what has come in. False once the peer has closed. */
bool settle_socket_discard(int fd);
/*
 * Just before its last close. A closed socket answers the peer's next byte with
 * a reset, and discards the completed sends that it still holds. After this it
 * sees no more of the peer's bytes, and so delivers them. True if it had to
 * drop unread input.
 */
bool settle_socket_prepare_close(int fd);

/* Its close is to discard what it holds, and reset the connection. */
void settle_socket_prepare_reset(int fd);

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
