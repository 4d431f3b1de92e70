/* SPDX-License-Identifier: BSD-2-Clause */
/* Moving data between connected endpoints, in order and a step at a time. */
#include "internal.h"

static void gather(char *to, const struct sp_work *work)
{
	for (size_t i = 0; i < work->iov_count; to += work->iov[i++].iov_len) {
		if (work->iov[i].iov_len)
			memcpy(to, work->iov[i].iov_base, work->iov[i].iov_len);
	}
}

static void scatter(const struct sp_work *work, const char *from)
{
	for (size_t i = 0; i < work->iov_count; from += work->iov[i++].iov_len)
		memcpy(work->iov[i].iov_base, from, work->iov[i].iov_len);
}

static bool acknowledge(struct sp_ep *ep)
{
	struct sp_work *work = sp_nth(&ep->sends, 0);

	if (ep->stopped || !work || !work->delivered)
		return false;
	sp_complete(ep, work, 0, 0, 0);
	return true;
}

/* tcp hears of the end as an event too. A queue pair just stops. */
static void break_down(struct sp_ep *ep, int prov_errno)
{
	sp_complete(ep, sp_nth(&ep->sends, 0), ep->verbs ? FI_EIO : FI_ENOTCONN,
		    prov_errno, 0);
	sp_stop(ep);
	if (!ep->verbs) {
		sp_hear_shutdown(ep);
		sp_hang_up(ep);
	}
}

static bool deliver_message(struct sp_ep *peer, struct sp_work *work)
{
	struct sp_work *receive =
		sp_nth(&(peer->srx ? peer->srx : peer)->receives, 0);

	if (!receive)
		return false;
	if (sp_work_size(work) > receive->iov->iov_len) {
		sp_complete(peer, receive, FI_ETRUNC, 0, 0);
		return true;
	}
	/* As in tcp 1.17, a tagged message takes any receive. */
	receive->flags |= work->flags & FI_TAGGED;
	receive->tag = work->tag;
	gather(receive->iov->iov_base, work);
	sp_complete(peer, receive, 0, 0, sp_work_size(work));
	return true;
}

static bool access_memory(struct sp_ep *peer, struct sp_work *work)
{
	char *memory = sp_region_resolve(peer->domain, work);

	if (!memory)
		return !sp_work_size(work);
	if (work->flags & FI_WRITE)
		gather(memory, work);
	else
		scatter(work, memory);
	if (sp_script.fetched && work->iov->iov_len >= sizeof(int))
		sp_script.fetched(work->flags & FI_WRITE ? work->iov->iov_base :
							   memory);
	return true;
}

static struct sp_work *first_undelivered(struct sp_ep *ep)
{
	struct sp_work *work;

	settle_list_for_each(&ep->sends, struct sp_work, work, link) {
		if (!work->delivered)
			return work;
	}
	return NULL;
}

static bool is_reachable(const struct sp_ep *ep)
{
	return ep->peer && !ep->peer->stopped && !ep->isolated &&
	       !ep->peer->isolated;
}

static bool transmit(struct sp_ep *ep)
{
	struct sp_work *work = first_undelivered(ep);

	if (!work || !ep->linked)
		return false;
	if (!is_reachable(ep)) {
		break_down(ep, SP_RETRY_EXCEEDED);
		return true;
	}
	/* An answer does not overtake the acknowledgement of its question. */
	while (acknowledge(ep->peer))
		continue;
	if (!(work->flags & FI_RMA)) {
		work->delivered = deliver_message(ep->peer, work);
		return work->delivered;
	}
	work->delivered = access_memory(ep->peer, work);
	if (!work->delivered) {
		while (acknowledge(ep))
			continue;
		sp_stop(ep->peer);
		break_down(ep, SP_ACCESS_ERROR);
	}
	return true;
}

bool sp_move(struct sp_ep *ep, enum sp_move move)
{
	if (move == SP_MOVE_EVENT)
		return sp_move_event(ep);
	if (ep->stopped)
		return sp_flush_one(ep);
	return move == SP_MOVE_DATA ? transmit(ep) : acknowledge(ep);
}

bool sp_move_all(void)
{
	bool moved = false;
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		for (enum sp_move move = 0; move < SP_MOVES; move++) {
			while (sp_move(ep, move))
				moved = true;
		}
	}
	return moved;
}

bool sp_break(struct sp_ep *ep, enum sp_break how)
{
	struct sp_ep *peer = ep->peer;
	struct sp_work *work;

	if (!peer)
		return false;
	while (how == SP_BREAK_IN_SOCKET && !ep->verbs &&
	       (work = sp_nth(&ep->sends, 0)) && !(work->flags & FI_RMA))
		sp_complete(ep, work, 0, 0, 0);
	ep->peer = peer->peer = NULL;
	sp_stop(ep);
	sp_hear_shutdown(ep);
	if (how == SP_BREAK_RESET)
		sp_hear_shutdown(peer);
	return true;
}
