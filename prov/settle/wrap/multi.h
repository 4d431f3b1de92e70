/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Multi-receive buffers: many completions for one operation. The entry that
 * releases the buffer is always the last that the application sees.
 */
#ifndef SETTLE_WRAP_MULTI_H
#define SETTLE_WRAP_MULTI_H

#include "wrap/wrap.h"

struct settle_multi {
	char *start;
	size_t size;
	/* Slices are cut from the start; these are equal if none is missing. */
	size_t bytes_done;
	size_t furthest_end;
	/* An error hid a slice's size, so the sums prove nothing. */
	bool inexact;
	/* The release, if it overtook other slices. */
	bool holding;
	struct settle_err_entry held;
};

int settle_multi_begin(struct settle_op *op, void *buf, size_t size);
void settle_multi_end(struct settle_op *op);

/*
 * True if `result`, which may have been replaced, releases the buffer.
 * Otherwise the result has been dealt with.
 */
bool settle_multi_is_last(struct settle_op *op, struct settle_backlog *backlog,
			  struct settle_err_entry *result);

/* Before a forced end: delivers the message that is being held, if any. */
void settle_multi_flush(struct settle_op *op, struct settle_backlog *backlog);

/* True once the lower provider has let go of a withdrawn buffer. */
bool settle_multi_can_release(struct settle_op *op);

#endif
