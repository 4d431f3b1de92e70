/* SPDX-License-Identifier: BSD-2-Clause */
/* Memory that fi_settle can read: see layout.h. Allocating is slow. */
#ifndef SETTLE_STATUS_SHARED_H
#define SETTLE_STATUS_SHARED_H

#include "status/layout.h"
#include "base/util.h"

/* Zeroed, on cache lines of its own. Freeing needs the same size. */
void *settle_shared_alloc(size_t size);
void settle_shared_free(void *memory, size_t size);

/*
 * Gives a block's pages back to the kernel. It can still be read, and each word
 * is zero or as it was. Reserve it before writing again: false for no memory.
 */
void settle_shared_release(void *memory, size_t size);
bool settle_shared_reserve(void *memory, size_t size);

/* A new descriptor of the file, or -1. */
int settle_status_open(void);

/* After an allocation has succeeded, there is a header. */
struct settle_status_header *settle_status_lock(void);
void settle_status_unlock(void);

#endif
