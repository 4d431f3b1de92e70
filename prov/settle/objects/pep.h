/* SPDX-License-Identifier: BSD-2-Clause */
/* Passive endpoints. */
#ifndef SETTLE_OBJECTS_PEP_H
#define SETTLE_OBJECTS_PEP_H

#include <rdma/fi_endpoint.h>

int settle_pep_open(struct fid_fabric *fabric, struct fi_info *info,
		    struct fid_pep **fid, void *context);

/* The inner object if `handle` is one of ours, else `handle` itself. */
struct fid *settle_pep_unwrap(struct fid *handle);

#endif
