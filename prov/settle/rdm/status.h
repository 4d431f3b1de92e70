/* SPDX-License-Identifier: BSD-2-Clause */
/* What an RDM endpoint shows fi_settle besides its operations. */
#ifndef SETTLE_RDM_STATUS_H
#define SETTLE_RDM_STATUS_H

#include "rdm/rdm.h"

void settle_rdm_status_init(struct settle_rdm *rdm);
void settle_rdm_status_destroy(struct settle_rdm *rdm);

/* NULL without memory. */
struct settle_peer_status *
settle_peer_status_open(struct settle_rdm *rdm, const struct settle_name *name);
void settle_peer_status_close(struct settle_rdm *rdm,
			      struct settle_peer_status *status);

void settle_attempt_note(struct settle_attempt *attempt,
			 const struct settle_request *request, uint64_t now);

static inline void settle_rdm_note_call(struct settle_rdm *rdm)
{
	struct settle_rdm_status *status = &rdm->status;
	uint64_t news = settle_news(&rdm->ep.track.sq_list,
				    &rdm->ep.track.rq_list, status);

	status->last_call = settle_now();
	if (news != status->news) {
		status->news = news;
		status->last_news = status->last_call;
	}
	status->asleep = false;
}

/* A round of progress that the application has asked for. */
static inline void settle_rdm_progress(struct settle_rdm *rdm)
{
	settle_rdm_note_call(rdm);
	rdm->protocol->progress(rdm);
}

#endif
