/* SPDX-License-Identifier: BSD-2-Clause */
/* Memory that fi_settle can read: see board.h. Not for the data path. */
#ifndef SETTLE_BASE_SHARED_H
#define SETTLE_BASE_SHARED_H

#include "base/board.h"
#include "base/util.h"

/* Zeroed, on cache lines of its own. Freeing needs the same size. */
void *settle_shared_alloc(size_t size);
void settle_shared_free(void *memory, size_t size);

/* After an allocation has succeeded, there is a board. */
struct settle_board *settle_board_lock(void);
void settle_board_unlock(void);

#endif
