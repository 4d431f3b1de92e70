/* SPDX-License-Identifier: BSD-2-Clause */
/* Endpoints, and the ways in which their work ends. */
#include "internal.h"

struct settle_list sp_endpoints = { &sp_endpoints, &sp_endpoints };

struct sp_ep *sp_newest(void)
{
	return settle_container(sp_endpoints.prev, struct sp_ep, link);
}

/* Counts round and round; NULL only for an empty list. */
struct sp_work *sp_nth(struct settle_list *works, size_t n)
{
	struct settle_list *link = works->next;

	if (settle_list_empty(works))
		return NULL;
	while (n--)
		link = link->next == works ? works->next : link->next;
	return settle_container(link, struct sp_work, link);
}

void sp_drop(struct sp_ep *ep, struct sp_work *work)
{
	ep->send_count -= !(work->flags & FI_RECV);
	settle_list_remove(&work->link);
	free(work);
}

void sp_complete(struct sp_ep *ep, struct sp_work *work, int err,
		 int prov_errno, size_t len)
{
	struct sp_queue *cq = work->flags & FI_RECV ? ep->rx_cq : ep->tx_cq;
	/* As on a device, an error says little about its operation. */
	struct sp_entry entry = {
		.entry = { .op_context = work->context,
			   .flags =
				   err ? work->flags & ~FI_TAGGED : work->flags,
			   .len = len,
			   .tag = err && err != FI_ETRUNC ? 0 : work->tag },
		.err = err,
		.prov_errno = prov_errno,
		.ep = ep,
	};

	if (cq && !work->hidden) {
		size_t before = cq->count;

		sp_cq_write(cq, &entry);
		if (cq->count > before && ep->cntr)
			++*(err ? &ep->cntr->errors : &ep->cntr->successes);
		if (cq->count > before && sp_script.completed)
			sp_script.completed(work->iov->iov_base, err);
	}
	sp_drop(ep, work);
}

static struct sp_work *oldest_work(struct sp_ep *ep)
{
	return sp_nth(ep->send_count ? &ep->sends : &ep->receives, 0);
}

static bool flush_one(struct sp_ep *ep)
{
	struct sp_work *work = oldest_work(ep);

	if (work)
		sp_complete(ep, work, FI_ECANCELED, ep->verbs ? SP_FLUSHED : 0,
			    0);
	return work;
}

bool sp_flush_one(struct sp_ep *ep)
{
	return ep->stopped && !(ep->verbs && sp_script.never_flushes) &&
	       flush_one(ep);
}

/* tcp flushes on the spot, a device in its own time. */
void sp_stop(struct sp_ep *ep)
{
	ep->stopped = true;
	while (!ep->verbs && flush_one(ep))
		continue;
}

static bool any_touches(struct settle_list *works, const void *buf, size_t len)
{
	struct sp_work *work;

	settle_list_for_each(works, struct sp_work, work, link) {
		for (size_t i = 0; i < work->iov_count; i++) {
			if (sp_overlap(&work->iov[i], buf, len))
				return true;
		}
	}
	return false;
}

bool sp_touches(const void *buf, size_t len)
{
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (!ep->stopped && (any_touches(&ep->sends, buf, len) ||
				     any_touches(&ep->receives, buf, len)))
			return true;
	}
	return false;
}

static void end_all_work(struct sp_ep *ep)
{
	enum sp_closing closing = sp_script.closing;

	if (closing == SP_CLOSE_SUCCEEDS && ep->send_count && !ep->stopped)
		sp_complete(ep, oldest_work(ep), 0, 0, 0);
	if (closing == SP_CLOSE_PURGES && ep->tx_cq)
		sp_cq_purge(ep->tx_cq, ep);
	if (closing == SP_CLOSE_PURGES && ep->rx_cq)
		sp_cq_purge(ep->rx_cq, ep);
	/* A shared context reports nothing. */
	while (closing != SP_CLOSE_FORGETS &&
	       ep->fid.fid.fclass == FI_CLASS_EP && flush_one(ep))
		continue;
	while (oldest_work(ep))
		sp_drop(ep, oldest_work(ep));
}

static int ep_close(struct fid *fid)
{
	struct sp_ep *ep = (struct sp_ep *)fid;
	int ret = sp_verdict(SP_CLOSE);

	if (ret)
		return ret;
	end_all_work(ep);
	sp_disconnect(ep);
	settle_list_remove(&ep->link);
	fi_freeinfo(ep->info);
	return sp_release(fid);
}

static int ep_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct sp_ep *ep = (struct sp_ep *)fid;
	int ret = sp_verdict(SP_BIND);

	if (ret)
		return ret;
	if (other->fclass == FI_CLASS_CQ && flags & FI_TRANSMIT)
		ep->tx_cq = (struct sp_queue *)other;
	if (other->fclass == FI_CLASS_CQ && flags & FI_RECV)
		ep->rx_cq = (struct sp_queue *)other;
	if (other->fclass == FI_CLASS_EQ)
		ep->eq = (struct sp_queue *)other;
	if (other->fclass == FI_CLASS_CNTR)
		ep->cntr = (struct sp_cntr *)other;
	if (other->fclass == FI_CLASS_SRX_CTX)
		ep->srx = (struct sp_ep *)other;
	/* Where its withdrawn receives go. */
	if (ep->srx && ep->rx_cq)
		ep->srx->rx_cq = ep->rx_cq;
	return 0;
}

static int ep_control(struct fid *fid settle_unused, int command,
		      void *arg settle_unused)
{
	return command == FI_ENABLE ? sp_verdict(SP_CONTROL) : -FI_ENOSYS;
}

/* verbs can withdraw nothing, and tcp only a receive. */
static ssize_t ep_cancel(struct fid *fid, void *context)
{
	struct sp_ep *ep = (struct sp_ep *)fid;
	int ret = ep->verbs ? -FI_ENOSYS : sp_verdict(SP_CANCEL);
	struct sp_work *work;

	if (ret)
		return ret;
	/* With no list to look in, it believes that the receive is held. */
	if (sp_script.null)
		sp_end_held(ep->rx_cq, context, FI_ECANCELED);
	settle_list_for_each(&ep->receives, struct sp_work, work, link) {
		if (work->context == context) {
			sp_complete(ep, work, FI_ECANCELED, -FI_ECANCELED, 0);
			break;
		}
	}
	return 0;
}

static int ep_getopt(struct fid *fid settle_unused, int level settle_unused,
		     int name, void *value, size_t *len settle_unused)
{
	if (name != FI_OPT_CM_DATA_SIZE)
		return -FI_ENOPROTOOPT;
	*(size_t *)value = SP_CM_DATA;
	return sp_verdict(SP_CONTROL);
}

struct sp_ep *sp_ep_create(size_t fclass, bool verbs, void *context)
{
	static struct fi_ops fid_ops = { .size = sizeof(fid_ops),
					 .close = ep_close,
					 .bind = ep_bind,
					 .control = ep_control,
					 .ops_open = (void *)sp_unsupported };
	static struct fi_ops_ep ops = { .size = sizeof(ops),
					.cancel = ep_cancel,
					.getopt = ep_getopt,
					.setopt = (void *)sp_unsupported };
	struct sp_ep *ep = sp_object(sizeof(*ep), fclass, &fid_ops, context);

	ep->verbs = verbs;
	ep->name.sin_family = AF_INET;
	ep->name.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	ep->fid.ops = &ops;
	ep->fid.cm = &sp_cm_ops;
	ep->fid.msg = &sp_msg_ops;
	ep->fid.tagged = &sp_tagged_ops;
	ep->fid.rma = &sp_rma_ops;
	settle_list_init(&ep->sends);
	settle_list_init(&ep->receives);
	settle_list_init(&ep->inbox);
	settle_list_append(&sp_endpoints, &ep->link);
	return ep;
}

static int open_in(struct fid_domain *owner, size_t fclass, struct fid_ep **fid,
		   void *context)
{
	struct sp_domain *domain = (struct sp_domain *)owner;
	int ret = sp_verdict(SP_OPEN);

	if (ret)
		return ret;
	*fid = &sp_ep_create(fclass, domain->verbs, context)->fid;
	sp_newest()->domain = domain;
	return 0;
}

int sp_ep_open(struct fid_domain *domain, struct fi_info *info,
	       struct fid_ep **fid, void *context)
{
	int ret = open_in(domain, FI_CLASS_EP, fid, context);

	if (!ret && info->handle)
		sp_adopt_request(sp_newest(), info->handle);
	return ret;
}

int sp_srx_open(struct fid_domain *domain,
		struct fi_rx_attr *attr settle_unused, struct fid_ep **fid,
		void *context)
{
	return open_in(domain, FI_CLASS_SRX_CTX, fid, context);
}
