/* SPDX-License-Identifier: BSD-2-Clause */
/* Counters. As in libfabric, tcp has them and verbs has none. */
#include "internal.h"

static uint64_t cntr_read(struct fid_cntr *fid)
{
	return ((struct sp_cntr *)fid)->successes;
}

static uint64_t cntr_readerr(struct fid_cntr *fid)
{
	return ((struct sp_cntr *)fid)->errors;
}

static int cntr_adderr(struct fid_cntr *fid, uint64_t value)
{
	((struct sp_cntr *)fid)->errors += value;
	return 0;
}

int sp_cntr_open(struct fid_domain *domain,
		 struct fi_cntr_attr *attr settle_unused, struct fid_cntr **fid,
		 void *context)
{
	static struct fi_ops fid_ops = { .size = sizeof(fid_ops),
					 .close = sp_close,
					 .control = (void *)sp_unsupported };
	static struct fi_ops_cntr ops = { .size = sizeof(ops),
					  .read = cntr_read,
					  .readerr = cntr_readerr,
					  .adderr = cntr_adderr };
	int ret = ((struct sp_domain *)domain)->verbs ? -FI_ENOSYS :
							sp_verdict(SP_OPEN);

	if (ret)
		return ret;
	*fid = sp_object(sizeof(struct sp_cntr), FI_CLASS_CNTR, &fid_ops,
			 context);
	(*fid)->ops = &ops;
	return 0;
}
