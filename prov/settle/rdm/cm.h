/* SPDX-License-Identifier: BSD-2-Clause */
/* When to connect, which request to accept, and what a refusal means. */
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
void settle_cm_come_up(struct settle_conn *conn);

/* The process id that we give that peer. */
uint32_t settle_cm_own_pid(const struct settle_peer *peer);

enum settle_verdict {
	SETTLE_ACCEPT,
	SETTLE_KEEP_OURS,
	/* Ask again once ours has closed. */
	SETTLE_WAIT,
	/* It asks to resume a session that we do not have. */
	SETTLE_UNKNOWN,
};

/*
 * What to do with a request from that peer and process. If it is to be
 * accepted, *resumed is the suspended session that it is for, or NULL.
 */
enum settle_verdict settle_cm_weigh(struct settle_rdm *rdm,
				    struct settle_peer *peer, uint32_t pid,
				    const struct settle_hello *hello,
				    struct settle_conn **resumed);
void settle_cm_explain_refusal(const union settle_sockaddr *address,
			       const char *reason);

#endif
