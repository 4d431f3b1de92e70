/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Numbering and acknowledging a session's packets, and its other packets that
 * are about no transfer.
 *
 * Over tcp, a byte that reaches a process that has been killed destroys the
 * completed sends in its socket. So acknowledgements ride on other packets. One
 * goes alone only to a peer that has long been quiet, or that has asked and
 * sends nothing meanwhile.
 */
#ifndef SETTLE_RXM_SESSION_H
#define SETTLE_RXM_SESSION_H

#include "rxm/conn.h"

/* However many packets other peers have to acknowledge, this one may have. */
#define SETTLE_FEWEST_KEPT 8

/* False without memory. */
bool settle_session_introduce(struct settle_rxm_conn *conn);
/* Whether posts must wait for an acknowledgement, which it then asks for. */
bool settle_session_is_full(struct settle_rxm_conn *conn);
void settle_session_ask(struct settle_rxm_conn *conn);

/* Takes in its acknowledgement. False if the packet is to be dropped. */
bool settle_session_admit(struct settle_rxm_conn *conn,
			  const struct settle_header *header);
void settle_session_on_packet(struct settle_rxm_conn *conn,
			      const struct settle_header *header);

void settle_rxm_say_goodbye(struct settle_conn *base);
void settle_rxm_tidy(struct settle_conn *base);

#endif
