/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/kept.h"

#include "base/socket.h"
#include "rdm/vector.h"

#define SMALLEST_RING 4096
/* Asking the kernel costs less than copying this much. */
#define LONGEST_COPIED_BLIND 8192

void settle_stream_trim(struct settle_kept_stream *kept, int fd)
{
	size_t waiting = settle_socket_unacknowledged(fd);

	if (fd >= 0 && waiting < kept->resent - kept->first)
		kept->first = kept->resent - waiting;
}

static struct iovec piece(const struct settle_kept_stream *kept, uint64_t from,
			  uint64_t to)
{
	size_t at = from & (kept->size - 1);

	return (struct iovec){ kept->bytes + at,
			       settle_min(to - from, kept->size - at) };
}

/* Copies the places from `from` to `to`; the buffers begin at `start`. */
static void fill(struct settle_kept_stream *kept, const struct iovec *iov,
		 size_t count, uint64_t start, uint64_t from, uint64_t to)
{
	while (from < to) {
		struct iovec room = piece(kept, from, to);

		settle_gather(room.iov_base, iov, count, from - start,
			      room.iov_len);
		from += room.iov_len;
	}
}

/* The bytes before `end` move over. Room to spare makes the next trim rare. */
static bool grow(struct settle_kept_stream *kept, uint64_t end)
{
	struct settle_kept_stream grown = *kept;

	grown.size = SMALLEST_RING;
	while (grown.size < (kept->written - kept->first) / 2 * 3 + 3)
		grown.size *= 2;
	if (grown.size <= kept->size)
		return true;
	grown.bytes = malloc(grown.size);
	if (!grown.bytes)
		return kept->written - kept->first <= kept->size;
	for (uint64_t at = kept->first; at < end;) {
		struct iovec old = piece(kept, at, end);

		fill(&grown, &old, 1, at, at, at + old.iov_len);
		at += old.iov_len;
	}
	free(kept->bytes);
	*kept = grown;
	return true;
}

/* Without memory it forgets, and the session cannot resume from before here. */
void settle_stream_keep(struct settle_kept_stream *kept, int fd,
			const struct iovec *iov, size_t count, size_t len)
{
	uint64_t start = kept->written;

	kept->resent = kept->written += len;
	if (len > LONGEST_COPIED_BLIND ||
	    kept->written - kept->first > kept->size) {
		settle_stream_trim(kept, fd);
		if (!grow(kept, start))
			kept->first = kept->written;
	}
	fill(kept, iov, count, start, kept->first > start ? kept->first : start,
	     kept->written);
}

void settle_stream_shrink(struct settle_kept_stream *kept)
{
	if (kept->first != kept->written)
		return;
	free(kept->bytes);
	kept->bytes = NULL;
	kept->size = 0;
}

bool settle_stream_rewind(struct settle_kept_stream *kept, uint32_t received)
{
	uint32_t missing = (uint32_t)kept->written - received;

	if (missing > kept->written - kept->first)
		return false;
	kept->first = kept->resent = kept->written - missing;
	return true;
}

struct iovec settle_stream_next(const struct settle_kept_stream *kept)
{
	return piece(kept, kept->resent, kept->written);
}
