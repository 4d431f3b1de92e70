/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files that post have in common. */
#ifndef SOAK_SLOTS_H
#define SOAK_SLOTS_H

#include "member.h"

#define MOST_PIECES 3

struct pieces {
	struct iovec iov[MOST_PIECES];
	void *desc[MOST_PIECES];
	size_t count;
};

int random_peer(void);
struct pieces split(const struct slot *slot);
/* A free one from that range, or NULL. */
struct slot *take_slot(size_t first, size_t count);
/* Takes the result of its post, and frees it if that failed. */
bool was_accepted(struct slot *slot, ssize_t ret);

#endif
