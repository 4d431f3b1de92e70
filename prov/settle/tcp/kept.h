/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The end of a session's outgoing stream, for sending again. What the peer's
 * kernel has acknowledged is not needed: the peer reads its old socket to the
 * end before it resumes. So nothing is sent to say what has arrived.
 */
#ifndef SETTLE_TCP_KEPT_H
#define SETTLE_TCP_KEPT_H

#include <sys/uio.h>

#include "base/util.h"

/* Places count the bytes of the session's stream. */
struct settle_kept_stream {
	/* A ring, whose size is zero or a power of two. */
	char *bytes;
	size_t size;
	/* The oldest byte kept; the end of what this socket has; the end. */
	uint64_t first;
	uint64_t resent;
	uint64_t written;
};

/* The socket has just taken `len` bytes of those buffers. */
void settle_stream_keep(struct settle_kept_stream *kept, int fd,
			const struct iovec *iov, size_t count, size_t len);
/* Forgets what has been acknowledged. */
void settle_stream_trim(struct settle_kept_stream *kept, int fd);
/* Frees the ring, unless it holds something. */
void settle_stream_shrink(struct settle_kept_stream *kept);

/* The peer has the stream up to that place, modulo 2^32. False if not kept. */
bool settle_stream_rewind(struct settle_kept_stream *kept, uint32_t received);
/* What is to be sent again next. */
struct iovec settle_stream_next(const struct settle_kept_stream *kept);

static inline bool
settle_stream_is_behind(const struct settle_kept_stream *kept)
{
	return kept->resent != kept->written;
}

#endif
