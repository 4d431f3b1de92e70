/* SPDX-License-Identifier: BSD-2-Clause */
/* Saying goodbye for the endpoints that a process leaves open when it exits. */
#ifndef SETTLE_RDM_EXIT_H
#define SETTLE_RDM_EXIT_H

#include "rdm/rdm.h"

/* From its open until its close, with no lock held. */
void settle_exit_add(struct settle_rdm *rdm);
void settle_exit_remove(struct settle_rdm *rdm);

/* How many there are. */
size_t settle_exit_count(void);
/* If a later destructor is using the endpoint, its sockets must hear again. */
void settle_exit_undo(struct settle_rdm *rdm);

#endif
