/* SPDX-License-Identifier: BSD-2-Clause */
/* The ways in which an operation ends. */
#ifndef SETTLE_TRACK_COMPLETE_H
#define SETTLE_TRACK_COMPLETE_H

#include "track/stream.h"

/*
 * Matches an entry of the inner queue to its operation, and puts what the
 * application should see on the backlog. The caller has reserved a spare entry.
 */
void settle_complete(struct settle_stream *stream,
		     struct settle_err_entry *result);

/* Ends an operation with an error of ours. Nothing may touch its buffer. */
void settle_fail(struct settle_op *op, int err);

/* Ends an operation as cancelled, with no entry. */
void settle_abandon(struct settle_op *op);

/* Ends an operation of our own RDM endpoint with that result, and counts it. */
void settle_finish(struct settle_op *op, struct settle_err_entry *result);

#endif
