/* SPDX-License-Identifier: BSD-2-Clause */
/* Matching the lower provider's completions to their operations. */
#ifndef SETTLE_WRAP_COMPLETE_H
#define SETTLE_WRAP_COMPLETE_H

#include "wrap/wrap.h"

/*
 * Puts what the application should see of an entry of the inner queue on a
 * backlog. The caller has reserved a spare entry.
 */
void settle_wrap_complete(struct settle_wrap_cq *cq,
			  struct settle_err_entry *result);

/*
 * Before an error of ours ends an operation: frees what its entry holds. With
 * `report`, a message that it was holding back is delivered.
 */
void settle_wrap_release(struct settle_op *op, bool report);

#endif
