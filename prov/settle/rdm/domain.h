/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What the RDM endpoints of one domain share: the core provider's domain. In
 * tcp's protocol that only gives out keys.
 */
#ifndef SETTLE_RDM_DOMAIN_H
#define SETTLE_RDM_DOMAIN_H

#include "fabric/pollable.h"
#include "rdm/keys.h"
#include "rdm/protocol.h"

struct settle_rdm_domain {
	struct settle_domain base;
	const struct settle_protocol *protocol;
	const struct settle_quirks *quirks;
	uint32_t api_version;
	struct settle_rdm_config config;
	struct fid_fabric *core_fabric;
	struct settle_keys keys;
	/* See rdm/fast.h. */
	struct fi_ops_tagged general;
	/* Without FI_ATOMIC, no peer's request may touch a region. */
	bool atomics;
	int address_family;
	/* With shared progress, endpoints join the engine that this is in. */
	struct settle_pollable anchor;
};

static inline struct settle_rdm_domain *settle_to_rdm_domain(void *fid)
{
	return fid;
}

int settle_rdm_domain_open_core(struct settle_rdm_domain *domain,
				const struct fi_info *info);
int settle_rdm_domain_close_core(struct settle_rdm_domain *domain);

/* The connected endpoints that can carry an RDM endpoint like `info`. */
int settle_rdm_core_info(const struct settle_rdm_domain *domain,
			 const struct fi_info *info,
			 struct fi_info **core_info);

int settle_rdm_query_atomic(const struct settle_rdm_domain *domain,
			    enum fi_datatype datatype, enum fi_op op,
			    struct fi_atomic_attr *attr, uint64_t flags);

#endif
