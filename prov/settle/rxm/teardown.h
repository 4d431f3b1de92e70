/* SPDX-License-Identifier: BSD-2-Clause */
/* Ending a connection: stop the transport first, report second. */
#ifndef SETTLE_RXM_TEARDOWN_H
#define SETTLE_RXM_TEARDOWN_H

#include "rxm/conn.h"

/* Closes the core endpoint. Its last completions may still be unread. */
void settle_rxm_stop_conn(struct settle_rxm_conn *conn);
/* Then this suspends it, or ends all that depended on it and frees it. */
void settle_rxm_finish_conn(struct settle_rxm_conn *conn);

#endif
