/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Intercepts calls on a lower provider's object without wrapping it: the
 * object gets its own copy of an ops table, which we embed in our state.
 */
#ifndef SETTLE_BASE_PATCH_H
#define SETTLE_BASE_PATCH_H

#include "base/util.h"

#include <string.h>

/* Every ops table starts with its size, which differs between versions. */
static inline void settle_copy_ops(void *copy, size_t size,
				   const void *original)
{
	size_t shared = settle_min(size, *(const size_t *)original);

	memset(copy, 0, size);
	memcpy(copy, original, shared);
	*(size_t *)copy = shared;
}

/* `slot` is the object's pointer to the table; `saved` keeps the original. */
#define settle_patch(slot, saved, copy)                        \
	do {                                                   \
		(saved) = (slot);                              \
		settle_copy_ops(&(copy), sizeof(copy), saved); \
		(slot) = &(copy);                              \
	} while (0)

#endif
