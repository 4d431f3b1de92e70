/* SPDX-License-Identifier: BSD-2-Clause */
/* What every address vector has. */
#ifndef SETTLE_FABRIC_AV_H
#define SETTLE_FABRIC_AV_H

#include "fabric/av_table.h"
#include "fabric/domain.h"

struct settle_av {
	struct fid_av fid;
	struct settle_domain *domain;
	/* One of these two. */
	struct fid_av *inner;
	struct settle_av_table table;

	struct settle_eq_source events;
	/*
	 * Without an inner one: where insertions are reported, under FI_EVENT.
	 */
	struct settle_eq *eq;
	uint64_t flags;

	struct settle_lock lock;
	struct settle_list endpoints;
};

static inline struct settle_av *settle_to_av(void *fid)
{
	return fid;
}

/* The caller adds an inner vector or a table, or else calls fi_close. */
int settle_av_create(struct fid_domain *domain, const struct fi_av_attr *attr,
		     struct settle_ops_av *ops, void *context,
		     struct settle_av **result);
/* NULL for anything but one of our address vectors. */
struct settle_av *settle_av_from(struct fid *fid);

/* What none of them offers. */
int settle_av_no_set(struct fid_av *fid, struct fi_av_set_attr *attr,
		     struct fid_av_set **set, void *context);
int settle_av_no_insert_key(struct fid_av *fid, const void *key, size_t size,
			    fi_addr_t *addr, uint64_t flags);
int settle_av_no_lookup_key(struct fid_av *fid, fi_addr_t addr, void *key,
			    size_t *size);

#endif
