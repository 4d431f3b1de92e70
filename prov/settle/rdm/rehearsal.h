/* SPDX-License-Identifier: BSD-2-Clause */
/* The breaks that `fi_settle break` asks for. */
#ifndef SETTLE_RDM_REHEARSAL_H
#define SETTLE_RDM_REHEARSAL_H

#include "rdm/rdm.h"

void settle_rehearsal_run(struct settle_rdm *rdm);

/* Progress then closes what this has broken. */
static inline void settle_rehearsal_check(struct settle_rdm *rdm)
{
	if (settle_unlikely(settle_peek(&rdm->rehearsal->asked) !=
			    rdm->rehearsed))
		settle_rehearsal_run(rdm);
}

#endif
