/* SPDX-License-Identifier: BSD-2-Clause */
#include "transfer/post.h"

#include "base/log.h"
#include "fabric/timers.h"
#include "rdm/post.h"

static void lock(struct settle_ep *ep, struct settle_progress *held)
{
	if (settle_likely(held == settle_progress_of(&ep->member)))
		return;
	if (held)
		settle_unlock(&held->lock);
	settle_progress_lock(&ep->member);
}

/* An inject leaves nothing for the timers to look after. */
static void start_timers(struct settle_ep *ep, bool inject)
{
	if (!ep->locked)
		settle_progress_lock(&ep->member);
	if (atomic_load(&ep->alerted))
		settle_timers_run_locked(ep);
	if (!ep->posting && !inject)
		settle_timers_start_locked(ep);
	if (!ep->locked)
		settle_progress_unlock(&ep->member);
}

static ssize_t post(struct settle_ep *ep, struct settle_request *request)
{
	if (request->form != SETTLE_FORM_MSG && !request->inject)
		request->flags |=
			settle_ep_direction(ep, request->kind)->default_flags;
	else if (settle_unlikely(request->flags & FI_TRIGGER))
		return settle_refuse("FI_TRIGGER");
	if (settle_unlikely((!ep->posting && !request->inject) ||
			    settle_peek(&ep->alerted)))
		start_timers(ep, request->inject);
	return ep->inner ? settle_wrap_post(ep, request) :
			   settle_rdm_post(ep, request);
}

ssize_t settle_post_general(struct settle_ep *ep,
			    struct settle_request *request,
			    struct settle_progress *held)
{
	ssize_t ret;

	if (ep->locked)
		lock(ep, held);
	ret = post(ep, request);
	if (ep->locked)
		settle_progress_unlock(&ep->member);
	return ret;
}
