/* SPDX-License-Identifier: BSD-2-Clause */
#include "core.h"

#include "fuzz.h"

struct core core;

static ssize_t eq_read(struct fid_eq *eq settle_unused, uint32_t *type,
		       void *buf, size_t len, uint64_t flags settle_unused)
{
	struct fi_eq_cm_entry *entry = buf;
	size_t size = settle_min(core.event.size, len - sizeof(*entry));

	if (!core.event.type)
		return core.event.err ? -FI_EAVAIL : -FI_EAGAIN;
	*type = core.event.type;
	entry->fid = core.event.fid;
	entry->info = core.event.info;
	memcpy(entry->data, core.event.data, size);
	core.event.type = 0;
	return (ssize_t)(sizeof(*entry) + size);
}

static ssize_t eq_readerr(struct fid_eq *eq settle_unused,
			  struct fi_eq_err_entry *error,
			  uint64_t flags settle_unused)
{
	free(core.lent);
	core.lent = malloc(core.event.size);
	memcpy(core.lent, core.event.data, core.event.size);
	*error = (struct fi_eq_err_entry){ .fid = core.event.fid,
					   .err = core.event.err,
					   .err_data = core.lent,
					   .err_data_size = core.event.size };
	core.event.err = 0;
	return sizeof(*error);
}

static ssize_t nothing_yet(void)
{
	return -FI_EAGAIN;
}

static int succeed(void)
{
	return 0;
}

static int ep_close(struct fid *fid)
{
	core.open_endpoints--;
	free(fid);
	return 0;
}

static struct fi_ops_eq eq_ops = { .size = sizeof(eq_ops),
				   .read = eq_read,
				   .readerr = eq_readerr };
static struct fi_ops_cq cq_ops = { .size = sizeof(cq_ops),
				   .read = (void *)nothing_yet };
static struct fi_ops ep_ops = { .size = sizeof(ep_ops),
				.close = ep_close,
				.bind = (void *)succeed,
				.control = (void *)succeed };
static struct fi_ops_cm cm_ops = { .size = sizeof(cm_ops),
				   .connect = (void *)succeed,
				   .accept = (void *)succeed,
				   .shutdown = (void *)succeed };
static struct fi_ops_msg msg_ops = { .size = sizeof(msg_ops),
				     .inject = (void *)nothing_yet };
static struct fi_ops_rma rma_ops = { .size = sizeof(rma_ops) };

static void ignore_alert(void *owner settle_unused)
{
}

void core_open(void)
{
	static _Atomic uint64_t losses;
	static struct fi_ops_mr mr_ops = { .size = sizeof(mr_ops) };
	static struct fid_domain domain;
	struct fi_ep_attr attr = { .protocol = FI_PROTO_RXM };

	core = (struct core){
		.tap = settle_tap_create(&(struct fi_info){ .ep_attr = &attr },
					 ignore_alert, NULL, &losses),
		.eq = { .fid.fclass = FI_CLASS_EQ, .ops = &eq_ops },
		.cq = { .fid.fclass = FI_CLASS_CQ, .ops = &cq_ops },
	};
	FUZZ_CHECK(core.tap);
	domain.mr = &mr_ops;
	core.tap->eq = &core.eq;
	core.tap->cq = &core.cq;
	core.tap->keys = &core.keys;
	settle_keys_init(&core.keys, &domain, false, NULL);
	settle_core_eq_patch(core.tap, &core.eq);
	settle_core_cq_patch(core.tap, &core.cq);
}

void core_close(void)
{
	FUZZ_CHECK(!core.open_endpoints);
	settle_tap_destroy(core.tap);
	free(core.lent);
}

struct fid_ep *core_endpoint(void)
{
	struct settle_conn *conn = calloc(1, sizeof(*conn));
	struct fid_ep *ep = malloc(sizeof(*ep));

	FUZZ_CHECK(conn && ep);
	*ep = (struct fid_ep){ .fid = { .fclass = FI_CLASS_EP, .ops = &ep_ops },
			       .cm = &cm_ops,
			       .msg = &msg_ops,
			       .rma = &rma_ops };
	core.open_endpoints++;
	settle_conn_patch(conn, ep);
	FUZZ_CHECK(!fi_ep_bind(ep, &core.eq.fid, 0) && !fi_enable(ep));
	return ep;
}
