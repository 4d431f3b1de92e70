/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/cq.h"

#include "fabric/cq.h"
#include "fabric/polling.h"
#include "rdm/rdm.h"

/* A reader with entries to spare makes progress this often. */
#define READS_PER_PROGRESS 16

struct rdm_cq {
	struct settle_cq cq;
	unsigned int reads_since_progress;
};

static ssize_t cq_read(struct settle_cq *cq, void *buf, size_t count,
		       fi_addr_t *sources)
{
	struct rdm_cq *own = settle_container(cq, struct rdm_cq, cq);
	struct settle_progress *progress =
		settle_progress_of(&cq->pollable.member);
	const struct settle_op *first = cq->backlog.first;

	progress->polls++;
	if (!first || first->err || !count || progress->holds_sends ||
	    ++own->reads_since_progress >= READS_PER_PROGRESS) {
		own->reads_since_progress = 0;
		settle_pollable_progress_locked(&cq->pollable);
	}
	return settle_backlog_read(&cq->backlog, buf, count, sources);
}

static const char *cq_strerror(struct settle_cq *cq, int prov_errno,
			       const void *err_data settle_unused)
{
	struct settle_progress *progress =
		settle_progress_of(&cq->pollable.member);
	struct settle_rdm *rdm;

	settle_list_for_each(&progress->endpoints, struct settle_rdm, rdm,
			     ep.member.link) {
		if (rdm->ep.enabled && rdm->protocol->strerror)
			return rdm->protocol->strerror(rdm, prov_errno);
	}
	return NULL;
}

static const struct settle_cq_ops cq_ops = {
	.read = cq_read,
	.strerror = cq_strerror,
};

int settle_rdm_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr,
		       struct fid_cq **fid, void *context)
{
	struct fi_cq_attr checked;
	struct settle_cq *cq;
	int ret = settle_cq_create(domain, attr, sizeof(struct rdm_cq),
				   &checked, &cq);

	if (ret)
		return ret;
	ret = settle_cq_start(cq, &cq_ops, NULL, context);
	if (ret)
		free(cq);
	else
		*fid = &cq->fid;
	return ret;
}
