/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The RDM endpoint: reliable datagrams over the core provider's connected
 * endpoints, in ofi_rxm's wire protocol. It keeps its operations in a tracker,
 * and ends each of them there. The caller serialises all calls on an endpoint
 * and on the queues and counters that its tracker completes to.
 */
#ifndef SETTLE_RDM_RDM_H
#define SETTLE_RDM_RDM_H

#include "rdm/av.h"
#include "rdm/domain.h"
#include "track/tracker.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

struct settle_rdm;

struct settle_rdm_owner {
	/* Asks for settle_rdm_service at the next opportunity. */
	void (*alert)(void *context);
	void *context;
	_Atomic uint64_t *peers_lost;
};

/* The vectors of a fetch or compare; a plain atomic has neither. */
struct settle_operands {
	bool fetches;
	bool compares;
	const struct fi_ioc *compare;
	void **compare_desc;
	size_t compare_count;
	struct fi_ioc *result;
	void **result_desc;
	size_t result_count;
};

/* Any of the data transfer calls. */
struct settle_request {
	enum settle_kind kind;
	/* One of the fi_inject calls, which have no context and no entry. */
	bool inject;
	/* Its success is not to be reported. */
	bool silent;
	uint64_t flags;
	void *context;
	fi_addr_t addr;
	const struct iovec *iov;
	void **desc;
	size_t count;
	size_t len;
	uint64_t tag;
	uint64_t ignore;
	uint64_t data;
	union {
		struct {
			const struct fi_rma_iov *remote;
			size_t remote_count;
		};
		struct {
			const struct fi_msg_atomic *atomic;
			const struct settle_operands *operands;
		};
	};
};

/* endpoint.c */
/* For the pool of the trackers. */
extern const size_t settle_rdm_entry_size;
int settle_rdm_open(struct settle_rdm_domain *domain,
		    const struct fi_info *info, struct settle_tracker *tracker,
		    const struct settle_rdm_owner *owner,
		    struct settle_rdm **result);
/* With `waits`, it has descriptors to sleep on. */
int settle_rdm_enable(struct settle_rdm *rdm, struct settle_av_table *av,
		      bool waits);
/*
 * Stops the transport, and leaves what is unfinished in the tracker. If the
 * core provider will not stop, the endpoint is good only for another close.
 */
int settle_rdm_close(struct settle_rdm *rdm);
/* The object that has the endpoint's address. */
struct fid *settle_rdm_listener(struct settle_rdm *rdm);
size_t *settle_rdm_min_multi_recv(struct settle_rdm *rdm);
#define SETTLE_RDM_WAIT_FDS 2
int settle_rdm_wait_fds(struct settle_rdm *rdm, int fds[SETTLE_RDM_WAIT_FDS]);
/* NULL before the enable. */
const char *settle_rdm_strerror(struct settle_rdm *rdm, int prov_errno);

/* post.c */
ssize_t settle_rdm_post(struct settle_rdm *rdm,
			const struct settle_request *request);

/* progress.c */
void settle_rdm_progress(struct settle_rdm *rdm);
/* The same, until nothing more has happened. */
void settle_rdm_collect(struct settle_rdm *rdm);
/* As fi_trywait, for the descriptors above. */
int settle_rdm_trywait(struct settle_rdm *rdm);

/* control.c */
/* Runs the timers, and returns when to call again. */
uint64_t settle_rdm_service(struct settle_rdm *rdm, uint64_t now);
/* Ends a receive as cancelled, unless it has matched. */
void settle_rdm_withdraw(struct settle_rdm *rdm, struct settle_op *op);
/* Has the next service end a transmit, and do what frees its buffer. */
void settle_rdm_doom(struct settle_op *op);
int settle_rdm_disconnect(struct settle_rdm *rdm, fi_addr_t addr);
/* That index is about to leave the address vector, and then has left. */
void settle_rdm_leave(struct settle_rdm *rdm, fi_addr_t addr);
void settle_rdm_forget(struct settle_rdm *rdm, fi_addr_t addr);
/* The error of the oldest unread loss, or 0. */
int settle_rdm_read_loss(struct settle_rdm *rdm, struct settle_name *name);

#endif
