/* SPDX-License-Identifier: BSD-2-Clause */
/* Making connections: requests in both directions, and their events. */
#ifndef SETTLE_RDM_CM_H
#define SETTLE_RDM_CM_H

#include "rdm/conn.h"

/*
 * Starts to connect, unless it is too soon. An error is one of our own
 * resources. `wanted` says that a post is asking.
 */
int settle_cm_connect(struct settle_rdm *rdm, struct settle_peer *peer,
		      bool wanted);
/* An attempt has failed, at once or later. */
void settle_cm_refused(struct settle_rdm *rdm, struct settle_peer *peer,
		       bool wanted, int err);
void settle_cm_told_already(struct settle_rdm *rdm, struct settle_peer *peer);

/*
 * Reads the event queue dry. It opens and closes nothing, so no event can
 * outlive its endpoint and be taken for a new one's.
 */
void settle_cm_read_events(struct settle_rdm *rdm);
/* A request stays if an older connection has to be closed first. */
void settle_cm_answer_requests(struct settle_rdm *rdm);

/* Once its core endpoint is closed and its transfers have ended. */
void settle_cm_free_conn(struct settle_conn *conn);

#endif
