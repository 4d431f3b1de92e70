/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Sequences that once showed a fault in the layer. Those that need one certain
 * allocation to fail are tours in failures.c, which tries them all.
 */
#ifndef FOUND_H
#define FOUND_H

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const found[] = {
	/* fi_cancel missed a shared context's error on another queue. */
	"msg,two_cqs,srx,open.1.3,open.2,post.2.4.2,complete.1.1.1,close.1,"
	"cancel",
	/* A rendezvous with oneself was followed on the wrong end. */
	"rdm,open.2.1,send.8.3.6,move_all,recv.2.4.3",
	/* Segments stayed deferred on a connection that closed in a post. */
	"rdm,verbs,never_flushes,short_queue,open.0.1,open.1.1,open.2.3,"
	"send.3.5.17,send.5.3.10,close.1,send.1.5.11,open.1.1,send.1.3.11",
	/* So did an atomic's reply. */
	"rdm,short_queue,open,open.1,access.3.3,move_all,send.1.0.12,"
	"send.1.0.12,send.1.0.12,read,read,disconnect.1,drain,time.1,"
	"send.1.0.12",
	/* A sender's post failed halfway, and the receiver crashed. */
	"rdm,srx,open,open.1,recv.1.0.1,recv.1.0.1,send.1,progress,refuse.1.5,"
	"send.1.2.13,send.1.2.13,progress,close.0.1,settle",
	/* Ending that message used up the connection's one spare receive. */
	"rdm,verbs,open,open.1,recv.1.0.1,recv.1.0.1,send.1,progress,"
	"refuse.1.5,send.1.2.13,send.1.2.13,progress,send.3.3.13,progress,"
	"close.0.1,settle",
	/* A send that had got no private key could not be cancelled. */
	"rdm,open,open.1,send.1,progress,refuse.0.11,send.1.3,cancel,settle",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

#endif
