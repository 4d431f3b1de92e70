/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Atomics: a request packet, which the target's own code applies and answers.
 */
#ifndef SETTLE_RXM_ATOMIC_H
#define SETTLE_RXM_ATOMIC_H

#include "rxm/conn.h"

/* Whether it is one that can be posted; if not, says why. */
int settle_atomic_check(const struct settle_rdm *rdm,
			const struct settle_request *request);
ssize_t settle_atomic_post(struct settle_rxm_conn *conn,
			   const struct settle_request *request);

/* False if there is no memory for the reply. It has then had no effect. */
bool settle_atomic_on_request(struct settle_rxm_conn *conn,
			      const struct settle_header *header);
void settle_atomic_on_reply(struct settle_rxm_conn *conn,
			    const struct settle_header *header);

#endif
