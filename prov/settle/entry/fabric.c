/* SPDX-License-Identifier: BSD-2-Clause */
#include "entry/fabric.h"

#include "base/log.h"
#include "base/settings.h"
#include "entry/bypass.h"
#include "fabric/cntr.h"
#include "fabric/cq.h"
#include "rdm/domain_ops.h"
#include "rxm/protocol.h"
#include "tcp/protocol.h"
#include "transfer/transfer.h"
#include "wrap/domain.h"
#include "wrap/pep.h"

static struct settle_fabric *to_fabric(void *fid)
{
	return fid;
}

static int fabric_close(struct fid *fid)
{
	struct settle_fabric *fabric = to_fabric(fid);
	int ret;

	if (atomic_load(&fabric->users))
		return -FI_EBUSY;
	ret = fi_close(&fabric->inner->fid);
	if (!ret)
		free(fabric);
	return ret;
}

static int fabric_wait_open(struct fid_fabric *fid settle_unused,
			    struct fi_wait_attr *attr settle_unused,
			    struct fid_wait **waitset settle_unused)
{
	return settle_refuse("a wait set");
}

static int trywait_one(struct fid *fid)
{
	if (settle_cq_from(fid))
		return settle_cq_trywait(settle_cq_from(fid));
	if (settle_cntr_from(fid))
		return settle_cntr_trywait(settle_cntr_from(fid));
	if (settle_eq_from(fid))
		return settle_eq_trywait(settle_eq_from(fid));
	SETTLE_WARN(FABRIC,
		    "fi_trywait takes this fabric's queues and counters\n");
	return -FI_EINVAL;
}

static int fabric_trywait(struct fid_fabric *fid settle_unused,
			  struct fid **fids, int count)
{
	int ret = 0;

	for (int i = 0; i < count && !ret; i++)
		ret = trywait_one(fids[i]);
	return ret;
}

/* NULL for a domain whose endpoints are wrapped. */
static const struct settle_protocol *
protocol_of(const struct settle_fabric *fabric, const struct fi_info *info)
{
	if ((fabric->quirks.rxm || fabric->named) && settle_rxm_serves(info))
		return &settle_rxm_protocol;
	return settle_tcp_serves(&fabric->quirks, info) ? &settle_tcp_protocol :
							  NULL;
}

static int fabric_domain(struct fid_fabric *fid, struct fi_info *info,
			 struct fid_domain **domain, void *context)
{
	struct settle_transfer_ops transfer = settle_transfer_ops();
	const struct settle_protocol *protocol;
	int ret;

	if (!info)
		return -FI_EINVAL;
	protocol = protocol_of(to_fabric(fid), info);
	if (!protocol)
		return settle_wrap_domain_open(fid, info, &transfer, domain,
					       context);
	settle_hook_suspend();
	ret = settle_rdm_domain_open(fid, info, protocol, &transfer, domain,
				     context);
	settle_hook_resume();
	return ret;
}

static int fabric_domain2(struct fid_fabric *fid, struct fi_info *info,
			  struct fid_domain **domain, uint64_t flags,
			  void *context)
{
	if (flags)
		return settle_refuse("a peer domain");
	return fabric_domain(fid, info, domain, context);
}

static struct fi_ops fabric_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = fabric_close,
	.bind = settle_no_bind,
	.control = settle_no_control,
	.ops_open = settle_no_ops_open,
};

static struct fi_ops_fabric fabric_ops = {
	.size = sizeof(struct fi_ops_fabric),
	.domain = fabric_domain,
	.passive_ep = settle_pep_open,
	.eq_open = settle_eq_open,
	.wait_open = fabric_wait_open,
	.trywait = fabric_trywait,
	.domain2 = fabric_domain2,
};

bool settle_is_fabric(const struct fid_fabric *fid)
{
	return fid->fid.ops == &fabric_fid_ops;
}

void settle_fabric_wrap(struct settle_fabric *fabric, struct fid_fabric *inner)
{
	settle_settings();
	fabric->inner = inner;
	fabric->fid.fid.fclass = FI_CLASS_FABRIC;
	fabric->fid.fid.context = inner->fid.context;
	fabric->fid.fid.ops = &fabric_fid_ops;
	fabric->fid.ops = &fabric_ops;
	fabric->fid.api_version = inner->api_version;
}
