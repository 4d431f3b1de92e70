/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/mpi.h"

#include <dlfcn.h>

#include "base/mpi_tags.h"
#include "base/settings.h"
#include "rdm/cm.h"
#include "rdm/op.h"
#include "rdm/target.h"

/* For the runtime's own notice to come. */
#define NOTICE_TIME 2000
/* Stock sends up to this without waiting for the peer. */
#define LONGEST_BUFFERED (128 << 10)

void settle_mpi_detect(struct settle_rdm *rdm)
{
	const bool *ulfm = dlsym(RTLD_DEFAULT, "ompi_ftmpi_enabled");
	struct settle_process self;

	settle_process_self(&self);
	rdm->has_rank = self.rank >= 0;
	rdm->under_ulfm = ulfm && *ulfm && rdm->ep.caps & FI_DIRECTED_RECV;
	rdm->keeps_receives =
		settle_settings()->keep_receives || rdm->under_ulfm;
}

static bool may_be_mpich(const struct settle_rdm *rdm)
{
	return rdm->has_rank && !(rdm->ep.caps & FI_DIRECTED_RECV) &&
	       !rdm->keeps_receives;
}

/* NULL for any other receive. */
static struct settle_peer *source_of(struct settle_rdm *rdm,
				     struct settle_op *op)
{
	const struct settle_tag_layout layout = SETTLE_MPICH_TAGS_WITH_SOURCE;
	struct settle_peer *peer;

	if (op->kind != SETTLE_TRECV || !settle_rdm_op(op)->rx.posted.pattern ||
	    op->addr == UINT32_MAX || settle_tag_source(layout, op->ignore))
		return NULL;
	if (op->ignore ?
		    settle_mpich_protocol(layout, op->ignore) !=
			    SETTLE_MPICH_IGNORED :
		    settle_mpich_protocol(layout, op->tag) != SETTLE_MPICH_ACK)
		return NULL;
	return settle_peer_at(rdm, op->addr, &peer) ? NULL : peer;
}

void settle_mpi_check_receive(struct settle_rdm *rdm, struct settle_rdm_op *op)
{
	const struct settle_peer *source =
		may_be_mpich(rdm) ? source_of(rdm, &op->op) : NULL;

	if (source && source->crashed && source->lost)
		settle_receive_fail(rdm, op, source->lost);
}

/* As the call's own error: Open MPI takes an error entry for "none yet". */
int settle_mpi_check_probe(struct settle_rdm *rdm,
			   const struct settle_request *request)
{
	const struct settle_tag_layout layout = SETTLE_MPICH_TAGS_WITH_SOURCE;
	bool names_source = rdm->ep.caps & FI_DIRECTED_RECV ||
			    (settle_mpich_protocol(layout, request->ignore) ==
				     SETTLE_MPICH_IGNORED &&
			     !settle_tag_source(layout, request->ignore));
	struct settle_peer *peer;

	if (!rdm->has_rank || rdm->keeps_receives || !names_source ||
	    request->addr == FI_ADDR_UNSPEC ||
	    settle_peer_at(rdm, request->addr, &peer))
		return 0;
	return peer->crashed ? -peer->lost : 0;
}

bool settle_mpi_fail_receives(struct settle_rdm *rdm, struct settle_peer *peer)
{
	struct settle_queue *queue = &rdm->ep.track.rq_list;
	struct settle_op *next =
		may_be_mpich(rdm) ? settle_queue_first(queue) : NULL;
	bool any = false;

	for (struct settle_op *op = next; op; op = next) {
		next = settle_queue_next(queue, op);
		if (source_of(rdm, op) != peer)
			continue;
		settle_receive_fail(rdm, settle_rdm_op(op), peer->lost);
		any = true;
	}
	return any;
}

void settle_mpi_watch_sources(struct settle_rdm *rdm)
{
	struct settle_op *op =
		may_be_mpich(rdm) ? rdm->ep.track.rq_list.stamped.first : NULL;

	for (; op; op = op->next) {
		struct settle_peer *source = source_of(rdm, op);

		if (source && source->conn)
			source->conn->wanted |= source->conn->was_up;
		else if (source && !source->lost && !source->said_goodbye)
			settle_cm_connect(rdm, source, false);
	}
}

bool settle_mpi_buffer_send(struct settle_rdm *rdm,
			    const struct settle_peer *peer,
			    const struct settle_request *request)
{
	if (!rdm->under_ulfm || !peer->crashed ||
	    settle_now() >= peer->crashed + NOTICE_TIME ||
	    request->kind > SETTLE_TSEND ||
	    request->flags & (FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE) ||
	    request->len > LONGEST_BUFFERED)
		return false;
	if (request->inject)
		settle_tracker_count(&rdm->ep.track, request->kind, peer->lost);
	else
		settle_op_succeed(settle_op_accept(&rdm->ep.track.sq_list,
						   request, request->kind));
	return true;
}
