/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Agreeing on a session: a conversation between two endpoints with the layer,
 * which outlives the connection that carries it. Where a hello is absent or not
 * wanted, these take and give one of all zeros.
 */
#ifndef SETTLE_RDM_SESSION_H
#define SETTLE_RDM_SESSION_H

#include "rdm/conn.h"

struct settle_hello settle_session_request(struct settle_conn *conn,
					   uint32_t received);
/* Takes the request in, and gives the answer. */
struct settle_hello settle_session_accept(struct settle_conn *conn,
					  const struct settle_hello *request,
					  uint32_t received);
struct settle_hello settle_session_reject(struct settle_rdm *rdm,
					  const struct settle_hello *request,
					  bool unknown);

/* False if a session was to be resumed, and another process has answered. */
bool settle_session_on_accept(struct settle_conn *conn,
			      const struct settle_hello *answer);
/* Of an attempt to resume. A host's refusal has no hello. */
void settle_session_on_reject(struct settle_conn *conn,
			      const struct settle_hello *answer);
/* Of any other request. */
void settle_session_on_first_reject(struct settle_conn *conn,
				    const struct settle_hello *answer);
/* The peer's introduction, which also shows that it has the session. */
void settle_session_meet(struct settle_conn *conn, const void *process);
void settle_session_on_goodbye(struct settle_conn *conn);

/* The session that a request asks to resume, or NULL. */
struct settle_conn *settle_session_find(struct settle_rdm *rdm,
					struct settle_peer *peer,
					const struct settle_hello *request);

/* Whether that request is from the endpoint that the session is with. */
static inline bool settle_session_knows(const struct settle_conn *conn,
					const struct settle_hello *request)
{
	return conn->session.agreed && settle_hello_is_valid(request) &&
	       request->identity == conn->session.identity;
}

static inline bool settle_session_is_wanted(const struct settle_rdm *rdm,
					    const struct settle_hello *request)
{
	return rdm->identity && settle_hello_is_valid(request) &&
	       !(request->flags & SETTLE_HELLO_ANSWER);
}

#endif
