/* SPDX-License-Identifier: BSD-2-Clause */
/* The commonest tagged calls, without the steps that only others need. */
#ifndef SETTLE_RDM_FAST_H
#define SETTLE_RDM_FAST_H

#include "rdm/rdm.h"

/* Puts them in front of the domain's general ones. */
void settle_fast_install(struct settle_rdm_domain *domain);

/* Once it is enabled. */
void settle_fast_allow(struct settle_rdm *rdm);

#endif
