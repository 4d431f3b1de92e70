/* SPDX-License-Identifier: BSD-2-Clause */
/* The domain: owner of the entries' memory and of the groups. */
#ifndef SETTLE_OBJECTS_DOMAIN_H
#define SETTLE_OBJECTS_DOMAIN_H

#include "objects/fabric.h"
#include "objects/group.h"
#include "objects/transfer.h"
#include "rdm/domain.h"
#include "track/pool.h"

struct settle_domain {
	struct fid_domain fid;
	/* With our own RDM endpoints, `inner` is the core provider's domain. */
	struct settle_rdm_domain *rdm;
	struct fid_domain *inner;
	bool progress_thread;
	int address_family;
	struct settle_fabric *fabric;
	struct settle_eq *eq;
	/* False if the application serialises its own data transfer calls. */
	bool locked;
	/* Closing a busy inner domain is destructive, so we count for it. */
	atomic_int users;
	struct settle_transfer_ops transfer;
	struct settle_groups groups;
	struct settle_pool pool;
};

static inline struct settle_domain *settle_to_domain(void *fid)
{
	return fid;
}

int settle_domain_open(struct fid_fabric *fabric, struct fi_info *info,
		       struct fid_domain **fid, void *context);

#endif
