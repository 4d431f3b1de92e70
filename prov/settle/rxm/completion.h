/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The core provider's completions: packets that have come, work that is done.
 */
#ifndef SETTLE_RXM_COMPLETION_H
#define SETTLE_RXM_COMPLETION_H

#include "rxm/rxm.h"

/* Handles one batch. False if there was none, or memory has run out. */
bool settle_completions_read(struct settle_rxm *rxm);
/* Handles all that the queue holds, though peers may keep adding to it. */
void settle_completions_drain(struct settle_rxm *rxm);

/* One could not be handled for lack of memory, and those behind it wait. */
static inline bool settle_completions_stalled(const struct settle_rxm *rxm)
{
	return rxm->batch_done < rxm->batch_size;
}

#endif
