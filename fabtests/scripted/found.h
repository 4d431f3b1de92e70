/* SPDX-License-Identifier: BSD-2-Clause */
/* Sequences that once showed a fault in the layer. */
#ifndef FOUND_H
#define FOUND_H

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const found[] = {
	/* A cut without memory had no FI_SHUTDOWN event. */
	"msg,open,post,cancel,starve.0.3,settle,starve.9999.1,events,"
	"starve.0.1,counts,post.1,open.1,settle",
	/* fi_cancel missed a shared context's error on another queue. */
	"msg,two_cqs,srx,open.1.3,open.2,post.2.4.2,complete.1.1.1,close.1,"
	"cancel",
	/* A rendezvous with oneself was followed on the wrong end. */
	"rdm,open.2.1,send.8.3.6,move_all,recv.2.4.3",
	/* No memory to accept one's own request: rxm crashed at close. */
	"rdm,open,open.1,send.4.3.14,starve,send.1.1.9",
	/* No memory to record a receive's region: rxm lost the receive. */
	"rdm,open,open.1.1,open.2.1,recv.1.2.2,send.7.3.11,starve.6,send.6.4.4",
	/* No memory to follow a request: rxm crashed when it was matched. */
	"rdm,srx,open.1.2,open.2.2,recv.1.5.4,send.4.2.10,send.5.3,"
	"send.7.3.13,cancel.1,starve.1,send.5.4.11,send.4.2.5,recv.1.3.4",
	/* Segments stayed deferred on a connection that closed in a post. */
	"rdm,verbs,never_flushes,short_queue,open.0.1,open.1.1,open.2.3,"
	"send.3.5.17,send.5.3.10,close.1,send.1.5.11,open.1.1,send.1.3.11",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

#endif
