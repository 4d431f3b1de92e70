/* SPDX-License-Identifier: BSD-2-Clause */
/* Bringing receives and messages together: posting, peeking and claiming. */
#ifndef SETTLE_RDM_RECEIVE_H
#define SETTLE_RDM_RECEIVE_H

#include "rdm/conn.h"

ssize_t settle_receive_post(struct settle_rdm *rdm,
			    const struct settle_request *request);

/* For a packet that starts a message. False, with no effect, without memory. */
bool settle_receive_on_message(struct settle_conn *conn,
			       const struct settle_header *header,
			       const void *payload);

/* At a close, once the connections have gone. */
void settle_receive_drop_all(struct settle_rdm *rdm);

#endif
