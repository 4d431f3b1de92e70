/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The core fabric and domain: where the tap meets the objects that rxm opens.
 */
#include "tap/state.h"

#include "base/patch.h"

struct tapped_fabric {
	struct fi_ops fid_ops, *real_fid_ops;
	struct fi_ops_fabric ops, *real_ops;
	bool verbs;
};

struct tapped_domain {
	struct fi_ops fid_ops, *real_fid_ops;
	struct fi_ops_domain ops, *real_ops;
	struct settle_keys keys;
	/* For the next request that rxm accepts. */
	_Atomic(struct settle_conn *) spare;
};

static _Thread_local struct settle_tap *expected;

void settle_tap_expect(struct settle_tap *tap)
{
	expected = tap;
}

static struct tapped_domain *to_domain(struct fid_domain *fid)
{
	return settle_container(fid->ops, struct tapped_domain, ops);
}

static int domain_cq_open(struct fid_domain *fid, struct fi_cq_attr *attr,
			  struct fid_cq **cq, void *context)
{
	struct settle_tap *tap = expected;
	int ret;

	if (tap && attr->wait_obj != FI_WAIT_NONE)
		attr->wait_obj = FI_WAIT_FD;
	ret = to_domain(fid)->real_ops->cq_open(fid, attr, cq, context);
	if (ret || !tap)
		return ret;
	/* Keeps rxm from adding it to wait sets that it never cleans. */
	attr->wait_obj = FI_WAIT_NONE;
	tap->cq = *cq;
	tap->keys = &to_domain(fid)->keys;
	if (attr->format != FI_CQ_FORMAT_DATA)
		settle_tap_step_back(tap,
				     "this rxm's queues are not recognised");
	else if (settle_tap_active(tap))
		settle_core_cq_patch(tap, *cq);
	else
		atomic_store(&tap->keys->unwatched, true);
	return 0;
}

static int domain_srx_ctx(struct fid_domain *fid, struct fi_rx_attr *attr,
			  struct fid_ep **srx, void *context)
{
	int ret = to_domain(fid)->real_ops->srx_ctx(fid, attr, srx, context);

	if (!ret && expected && settle_tap_active(expected))
		settle_carrier_patch_srx(expected, *srx);
	return ret;
}

bool settle_tap_prepare_accept(struct settle_tap *tap)
{
	struct tapped_domain *domain =
		settle_container(tap->keys, struct tapped_domain, keys);

	if (!atomic_load(&domain->spare))
		free(atomic_exchange(&domain->spare,
				     calloc(1, sizeof(struct settle_conn))));
	return atomic_load(&domain->spare);
}

static int domain_endpoint(struct fid_domain *fid, struct fi_info *info,
			   struct fid_ep **ep, void *context)
{
	struct settle_conn *conn =
		info->handle ? atomic_exchange(&to_domain(fid)->spare, NULL) :
			       NULL;
	int ret;

	if (!conn)
		conn = calloc(1, sizeof(*conn));
	if (!conn)
		return -FI_ENOMEM;
	ret = to_domain(fid)->real_ops->endpoint(fid, info, ep, context);
	if (ret)
		free(conn);
	else
		settle_conn_patch(conn, *ep);
	return ret;
}

static int domain_close(struct fid *fid)
{
	struct tapped_domain *domain = to_domain((struct fid_domain *)fid);
	int ret;

	settle_keys_close_forgotten(&domain->keys);
	ret = domain->real_fid_ops->close(fid);
	if (!ret) {
		settle_keys_destroy(&domain->keys);
		free(domain->spare);
		free(domain);
	}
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
	domain->ops.srx_ctx = domain_srx_ctx;
	domain->ops.endpoint = domain_endpoint;
	settle_keys_init(&domain->keys, *core, to_fabric(fid)->verbs,
			 &settle_send_key_hooks);
	return 0;
}

static int fabric_passive_ep(struct fid_fabric *fid, struct fi_info *info,
			     struct fid_pep **pep, void *context)
{
	/*
	 * Fewer, and rxm's flow control would miss the one that we keep back.
	 */
	enum {
		FEWEST_RECEIVES = 8
	};
	int ret;

	if (expected && info->rx_attr)
		expected->short_of_receives =
			info->rx_attr->size < FEWEST_RECEIVES;
	ret = to_fabric(fid)->real_ops->passive_ep(fid, info, pep, context);
	if (!ret && expected)
		settle_core_eq_patch_listener(expected, *pep);
	return ret;
}

static int fabric_eq_open(struct fid_fabric *fid, struct fi_eq_attr *attr,
			  struct fid_eq **eq, void *context)
{
	struct settle_tap *tap = expected;
	int ret = to_fabric(fid)->real_ops->eq_open(fid, attr, eq, context);

	if (ret || !tap)
		return ret;
	tap->fabric = fid;
	tap->eq = *eq;
	if (settle_tap_active(tap))
		settle_core_eq_patch(tap, *eq);
	return 0;
}

/* Neither a sleeper of ours nor rxm's thread may sleep through a teardown. */
static int fabric_trywait(struct fid_fabric *fid, struct fid **fids, int count)
{
	int ret = to_fabric(fid)->real_ops->trywait(fid, fids, count);

	for (int i = 0; i < count && !ret; i++) {
		struct settle_tap *tap = settle_core_eq_tap(fids[i]);

		if (tap && settle_tap_busy(tap))
			ret = -FI_EAGAIN;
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
		       const struct settle_quirks *quirks)
{
	struct tapped_fabric *fabric = calloc(1, sizeof(*fabric));

	if (!fabric)
		return -FI_ENOMEM;
	fabric->verbs = quirks->verbs;
	settle_patch(core->fid.ops, fabric->real_fid_ops, fabric->fid_ops);
	settle_patch(core->ops, fabric->real_ops, fabric->ops);
	fabric->fid_ops.close = fabric_close;
	fabric->ops.domain = fabric_domain;
	fabric->ops.eq_open = fabric_eq_open;
	fabric->ops.passive_ep = fabric_passive_ep;
	fabric->ops.trywait = fabric_trywait;
	return 0;
}
