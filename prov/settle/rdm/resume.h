/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A session between two connections. Both ends try to connect. It ends if the
 * peer's host refuses, another process answers, or the outage lasts too long.
 */
#ifndef SETTLE_RDM_RESUME_H
#define SETTLE_RDM_RESUME_H

#include "rdm/conn.h"

/*
 * For a broken connection whose transport has stopped, and whose input has all
 * been read. False if it is not to be resumed.
 */
bool settle_resume_suspend(struct settle_conn *conn);
/* Starts the attempts that are due. Returns when to call again. */
uint64_t settle_resume_run(struct settle_rdm *rdm, uint64_t now);
/* The protocol is about to give a suspended one a new transport. */
void settle_resume_attempt(struct settle_conn *conn,
			   enum settle_conn_state state);
/* That transport is up. */
void settle_resume_finish(struct settle_conn *conn);

#endif
