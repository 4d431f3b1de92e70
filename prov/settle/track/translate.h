/* SPDX-License-Identifier: BSD-2-Clause */
/* Swapping contexts back in the buffer that the inner queue has just filled. */
#ifndef SETTLE_TRACK_TRANSLATE_H
#define SETTLE_TRACK_TRANSLATE_H

#include "track/stream.h"

/*
 * Returns how many entries are left for the application. Any that became
 * errors are on the backlog, which must be empty before the call. sources may
 * be NULL.
 */
size_t settle_translate(struct settle_stream *stream, void *entries,
			size_t count, fi_addr_t *sources);

#endif
