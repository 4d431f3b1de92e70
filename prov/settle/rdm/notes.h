/* SPDX-License-Identifier: BSD-2-Clause */
/* The unexpected messages that fi_settle can see. */
#ifndef SETTLE_RDM_NOTES_H
#define SETTLE_RDM_NOTES_H

#include "rdm/target.h"

/* A message begins to wait for a receive, and ends. */
void settle_note_add(struct settle_rdm *rdm, struct settle_message *message);
void settle_note_remove(struct settle_rdm *rdm, struct settle_message *message);
/* Gives the slots that have become free to the messages that found none. */
void settle_notes_catch_up(struct settle_rdm *rdm);

#endif
