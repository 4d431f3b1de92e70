/* SPDX-License-Identifier: BSD-2-Clause */
/* What the timers do with a connection. See rdm/protocol.h. */
#ifndef SETTLE_RXM_WATCH_H
#define SETTLE_RXM_WATCH_H

#include "rxm/conn.h"

uint64_t settle_rxm_look(struct settle_conn *base);
void settle_rxm_find_socket(struct settle_conn *base);
void settle_rxm_hurry(struct settle_conn *base);
enum settle_answer settle_rxm_ask_host(struct settle_conn *base);

#endif
