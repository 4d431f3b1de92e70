/* SPDX-License-Identifier: BSD-2-Clause */
#include "peer/tap.h"

#include <stdlib.h>

#include <rdma/fi_domain.h>

#include "base/patch.h"

struct settle_tap {
	struct fid_fabric *fabric;
	struct fid_cq *cq;
	struct fid_eq *eq;
};

struct tapped_fabric {
	struct fi_ops fid_ops, *real_fid_ops;
	struct fi_ops_fabric ops, *real_ops;
};

struct tapped_domain {
	struct fi_ops fid_ops, *real_fid_ops;
	struct fi_ops_domain ops, *real_ops;
};

static _Thread_local struct settle_tap *expected;

void settle_tap_expect(struct settle_tap *tap)
{
	expected = tap;
}

static int domain_cq_open(struct fid_domain *fid, struct fi_cq_attr *attr,
			  struct fid_cq **cq, void *context)
{
	struct tapped_domain *domain =
		settle_container(fid->ops, struct tapped_domain, ops);
	int ret;

	if (expected && attr->wait_obj != FI_WAIT_NONE)
		attr->wait_obj = FI_WAIT_FD;
	ret = domain->real_ops->cq_open(fid, attr, cq, context);
	if (!ret && expected) {
		expected->cq = *cq;
		/* Keeps rxm from adding it to wait sets that it never cleans.
		 */
		attr->wait_obj = FI_WAIT_NONE;
	}
	return ret;
}

static int domain_close(struct fid *fid)
{
	struct tapped_domain *domain =
		settle_container(fid->ops, struct tapped_domain, fid_ops);
	int ret = domain->real_fid_ops->close(fid);

	if (!ret)
		free(domain);
	return ret;
}

static struct tapped_fabric *to_fabric(struct fid_fabric *fid)
{
	return settle_container(fid->ops, struct tapped_fabric, ops);
}

static int fabric_domain(struct fid_fabric *fid, struct fi_info *info,
			 struct fid_domain **core, void *context)
{
	struct tapped_domain *domain = calloc(1, sizeof(*domain));
	int ret;

	if (!domain)
		return -FI_ENOMEM;
	ret = to_fabric(fid)->real_ops->domain(fid, info, core, context);
	if (ret) {
		free(domain);
		return ret;
	}
	settle_patch((*core)->fid.ops, domain->real_fid_ops, domain->fid_ops);
	settle_patch((*core)->ops, domain->real_ops, domain->ops);
	domain->fid_ops.close = domain_close;
	domain->ops.cq_open = domain_cq_open;
	return 0;
}

static int fabric_eq_open(struct fid_fabric *fid, struct fi_eq_attr *attr,
			  struct fid_eq **eq, void *context)
{
	int ret = to_fabric(fid)->real_ops->eq_open(fid, attr, eq, context);

	if (!ret && expected) {
		expected->fabric = fid;
		expected->eq = *eq;
	}
	return ret;
}

static int fabric_close(struct fid *fid)
{
	struct tapped_fabric *fabric = to_fabric((struct fid_fabric *)fid);
	int ret = fabric->real_fid_ops->close(fid);

	if (!ret)
		free(fabric);
	return ret;
}

int settle_tap_install(struct fid_fabric *core,
		       const struct settle_quirks *quirks settle_unused)
{
	struct tapped_fabric *fabric = calloc(1, sizeof(*fabric));

	if (!fabric)
		return -FI_ENOMEM;
	settle_patch(core->fid.ops, fabric->real_fid_ops, fabric->fid_ops);
	settle_patch(core->ops, fabric->real_ops, fabric->ops);
	fabric->fid_ops.close = fabric_close;
	fabric->ops.domain = fabric_domain;
	fabric->ops.eq_open = fabric_eq_open;
	return 0;
}

struct settle_tap *settle_tap_create(void)
{
	return calloc(1, sizeof(struct settle_tap));
}

void settle_tap_destroy(struct settle_tap *tap)
{
	free(tap);
}

static int join_wait(struct fid *queue, struct settle_waiter *waiter)
{
	int fd;
	int ret = fi_control(queue, FI_GETWAIT, &fd);

	return ret ? ret : settle_waiter_add(waiter, fd);
}

/* The kernel takes the descriptors out again when their queues close. */
int settle_tap_join_wait(struct settle_tap *tap, struct settle_waiter *waiter)
{
	int ret;

	if (!settle_waiter_has_fd(waiter) || !tap->cq || !tap->eq)
		return 0;
	ret = join_wait(&tap->cq->fid, waiter);
	return ret ? ret : join_wait(&tap->eq->fid, waiter);
}

int settle_tap_trywait(struct settle_tap *tap)
{
	struct fid *queues[2];

	if (!tap->cq || !tap->eq)
		return 0;
	queues[0] = &tap->cq->fid;
	queues[1] = &tap->eq->fid;
	return fi_trywait(tap->fabric, queues, 2);
}
