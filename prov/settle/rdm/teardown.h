/* SPDX-License-Identifier: BSD-2-Clause */
/* Ending a connection: stop the transport first, report second. */
#ifndef SETTLE_RDM_TEARDOWN_H
#define SETTLE_RDM_TEARDOWN_H

#include "rdm/conn.h"

/* Closes the core endpoint. Its last completions may still be unread. */
void settle_teardown_stop(struct settle_conn *conn);
/* Then this ends all that depended on it, and frees it. */
void settle_teardown_finish(struct settle_conn *conn);

/* Reads from the sockets of cut connections. False once none is left. */
bool settle_teardown_linger(struct settle_rdm *rdm);

/* Counts an inject that has ended. */
void settle_inject_end(struct settle_conn *conn, const struct settle_work *work,
		       int err);

#endif
