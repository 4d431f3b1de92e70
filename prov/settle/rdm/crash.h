/* SPDX-License-Identifier: BSD-2-Clause */
/* A peer that has gone without a goodbye: saying so, and ending the process. */
#ifndef SETTLE_RDM_CRASH_H
#define SETTLE_RDM_CRASH_H

#include "rdm/conn.h"

#define SETTLE_CRASH_STATUS 69

/* The peer is lost, and so many of its operations have failed. */
void settle_crash_report(struct settle_rdm *rdm, struct settle_peer *peer,
			 uint64_t failed, bool may_have_gap);
/* The peer at that connection leaves, and names the crash that it has seen. */
void settle_crash_hear(struct settle_conn *conn, const void *crash);
/* What our own goodbye is to name, or NULL. */
const struct settle_crash *settle_crash_recent(const struct settle_rdm *rdm);

/* The rest is for FI_OFI_SETTLE_EXIT_ON_CRASH. Between rounds of progress. */
void settle_crash_exit_if_due(struct settle_rdm *rdm);
/*
 * Connects to those beside us in the address vector, so that the news reaches
 * every process of a job. True while there is one to watch.
 */
bool settle_crash_watch_neighbors(struct settle_rdm *rdm);

#endif
