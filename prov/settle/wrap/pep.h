/* SPDX-License-Identifier: BSD-2-Clause */
/* Passive endpoints, and the infos that can name one. */
#ifndef SETTLE_WRAP_PEP_H
#define SETTLE_WRAP_PEP_H

#include "fabric/fabric.h"

#include <rdma/fi_endpoint.h>

int settle_pep_open(struct fid_fabric *fabric, struct fi_info *info,
		    struct fid_pep **fid, void *context);

/* The inner object if `handle` is one of ours, else `handle` itself. */
struct fid *settle_pep_unwrap(struct fid *handle);

/*
 * A shallow copy of the application's info, fit for the inner provider.
 * fi_dupinfo would drop the fields that are newer than our headers.
 */
struct settle_inner_info {
	struct fi_info info;
	struct fi_fabric_attr fabric_attr;
};

struct fi_info *settle_inner_info(const struct settle_fabric *fabric,
				  const struct fi_info *info,
				  struct settle_inner_info *copy);

#endif
