/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/fabric.h"

#include "base/log.h"

int settle_no_bind(struct fid *fid settle_unused,
		   struct fid *other settle_unused,
		   uint64_t flags settle_unused)
{
	return -FI_ENOSYS;
}

int settle_no_control(struct fid *fid settle_unused, int command settle_unused,
		      void *arg settle_unused)
{
	return -FI_ENOSYS;
}

int settle_no_ops_open(struct fid *fid settle_unused, const char *name,
		       uint64_t flags settle_unused, void **ops settle_unused,
		       void *context settle_unused)
{
	return settle_refuse(name ? name : "an extension");
}
