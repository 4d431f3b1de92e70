/* SPDX-License-Identifier: BSD-2-Clause */
/* Making connections: requests in both directions, and their events. */
#ifndef SETTLE_RXM_CM_H
#define SETTLE_RXM_CM_H

#include "rxm/conn.h"

int settle_rxm_connect(struct settle_rdm *rdm, struct settle_peer *peer,
		       struct settle_conn **result);
int settle_rxm_reconnect(struct settle_conn *base);

/*
 * Reads the event queue dry. It opens and closes nothing, so no event can
 * outlive its endpoint and be taken for a new one's.
 */
void settle_rxm_read_events(struct settle_rxm *rxm);
/* A request stays if an older connection has to be closed first. */
void settle_rxm_answer_requests(struct settle_rxm *rxm);

/* Once its core endpoint is closed and its transfers have ended. */
void settle_rxm_free_conn(struct settle_rxm_conn *conn);

#endif
