/* SPDX-License-Identifier: BSD-2-Clause */
/* Reporting the end of a connection, once its transport has stopped. */
#ifndef SETTLE_RDM_TEARDOWN_H
#define SETTLE_RDM_TEARDOWN_H

#include "rdm/conn.h"

void settle_teardown_fail_transmits(struct settle_conn *conn, int err);
/*
 * Its arrivals have ended. This ends the rest of what depended on it. `kept`
 * says that the peer may lack some of what was sent in a session, and `behind`
 * that not all of it has been sent again. The last is the endpoint's count of
 * failures before any of this.
 */
void settle_teardown_report(struct settle_conn *conn, bool kept, bool behind,
			    uint64_t failed_before);

#endif
