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

static int open_endpoint(struct fid_domain *domain settle_unused,
			 struct fi_info *info settle_unused, struct fid_ep **ep,
			 void *context settle_unused)
{
	*ep = malloc(sizeof(**ep));
	FUZZ_CHECK(*ep);
	**ep = (struct fid_ep){ .fid = { .fclass = FI_CLASS_EP,
					 .ops = &ep_ops },
				.cm = &cm_ops,
				.msg = &msg_ops,
				.rma = &rma_ops };
	core.open_endpoints++;
	return 0;
}

/* In the other opens, the caller's pointer already leads to the object. */
static struct fi_ops_fabric fabric_ops = { .size = sizeof(fabric_ops),
					   .domain = (void *)succeed,
					   .eq_open = (void *)succeed };
static struct fi_ops_domain domain_ops = { .size = sizeof(domain_ops),
					   .cq_open = (void *)succeed,
					   .endpoint = open_endpoint };
static struct fi_ops_mr mr_ops = { .size = sizeof(mr_ops) };
static struct fi_ops fid_ops = { .size = sizeof(fid_ops),
				 .close = (void *)succeed };

static void ignore_alert(void *owner settle_unused)
{
}

void core_open(void)
{
	static const struct settle_quirks quirks = { .rxm = true };
	static _Atomic uint64_t losses;
	struct fi_ep_attr ep_attr = { .protocol = FI_PROTO_RXM };
	struct fi_cq_attr cq_attr = { .format = FI_CQ_FORMAT_DATA };
	struct fi_info info = { .ep_attr = &ep_attr };

	core = (struct core){
		.tap = settle_tap_create(&info, &quirks, ignore_alert, NULL,
					 &losses),
		.fabric = { .fid.ops = &fid_ops, .ops = &fabric_ops },
		.domain = { .fid.ops = &fid_ops,
			    .ops = &domain_ops,
			    .mr = &mr_ops },
		.eq = { .fid.fclass = FI_CLASS_EQ, .ops = &eq_ops },
		.cq = { .fid.fclass = FI_CLASS_CQ, .ops = &cq_ops },
	};
	FUZZ_CHECK(core.tap);
	FUZZ_CHECK(!settle_tap_install(&core.fabric, &quirks));
	FUZZ_CHECK(!fi_domain(&core.fabric, &info,
			      &(struct fid_domain *){ &core.domain }, NULL));
	settle_tap_expect(core.tap);
	FUZZ_CHECK(!fi_eq_open(&core.fabric, NULL,
			       &(struct fid_eq *){ &core.eq }, NULL));
	FUZZ_CHECK(!fi_cq_open(&core.domain, &cq_attr,
			       &(struct fid_cq *){ &core.cq }, NULL));
	settle_tap_expect(NULL);
}

void core_close(void)
{
	FUZZ_CHECK(!core.open_endpoints);
	settle_tap_destroy(core.tap);
	FUZZ_CHECK(!fi_close(&core.domain.fid) && !fi_close(&core.fabric.fid));
	free(core.lent);
}

struct fid_ep *core_endpoint(void)
{
	struct fid_ep *ep;

	FUZZ_CHECK(
		!fi_endpoint(&core.domain, &(struct fi_info){ 0 }, &ep, NULL));
	FUZZ_CHECK(!fi_ep_bind(ep, &core.eq.fid, 0) && !fi_enable(ep));
	return ep;
}
