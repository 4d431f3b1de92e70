/* SPDX-License-Identifier: BSD-2-Clause */
/* The arithmetic of fi_atomic(3). */
#ifndef SETTLE_BASE_DATATYPE_H
#define SETTLE_BASE_DATATYPE_H

#include "base/util.h"

/* Zero for an unknown type. */
size_t settle_datatype_size(unsigned int datatype);

/* `flags` is 0, FI_FETCH_ATOMIC or FI_COMPARE_ATOMIC. */
bool settle_datatype_supports(unsigned int datatype, unsigned int op,
			      uint64_t flags);

/*
 * Updates one element, atomically if it is aligned.
 * `operand`, `compare` and `result` may be NULL where the operation has none.
 */
void settle_datatype_apply(unsigned int datatype, unsigned int op, void *target,
			   const void *operand, const void *compare,
			   void *result);

#endif
