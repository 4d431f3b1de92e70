/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The packets of a session that the peer has not acknowledged. They lie one
 * behind another in the buffers of works, so a small one takes little room.
 */
#ifndef SETTLE_RXM_KEPT_H
#define SETTLE_RXM_KEPT_H

#include "rxm/work.h"

struct settle_kept {
	struct settle_list buffers;
	size_t count;
	/* Packets are numbered from 1. The last of each kind. */
	uint32_t acknowledged;
	uint32_t resent;
	uint32_t sent;
	/* Where the packet after `resent` is, if there is one. */
	struct settle_work *cursor;
	size_t offset;
};

/*
 * The work's packet, of that many bytes, has just been posted with the next
 * number. The work may get another buffer. The caller has reserved a work.
 */
void settle_kept_add(struct settle_kept *kept, struct settle_works *works,
		     struct settle_work *work, size_t bytes);
/* The number is no later than `resent`. */
void settle_kept_acknowledge(struct settle_kept *kept,
			     struct settle_works *works, uint32_t number);
void settle_kept_destroy(struct settle_kept *kept, struct settle_works *works);

/* NULL if that packet is not kept. */
struct settle_header *settle_kept_find(const struct settle_kept *kept,
				       uint32_t number);

/* All after that number is to be sent again. False if it is not kept. */
bool settle_kept_rewind(struct settle_kept *kept, struct settle_works *works,
			uint32_t number);
/* The next to send again, or NULL; and going on to the one after. */
const struct settle_header *settle_kept_next(const struct settle_kept *kept);
void settle_kept_advance(struct settle_kept *kept);

#endif
