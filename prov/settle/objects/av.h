/* SPDX-License-Identifier: BSD-2-Clause */
/* Address vectors: a lower provider's, or for our own RDM endpoints a table. */
#ifndef SETTLE_OBJECTS_AV_H
#define SETTLE_OBJECTS_AV_H

#include "objects/domain.h"
#include "objects/eq.h"
#include "rdm/av.h"

struct settle_av {
	struct fid_av fid;
	struct settle_domain *domain;
	/* One of these two. */
	struct fid_av *inner;
	struct settle_av_table table;

	struct settle_eq_source events;
	/* Of a table: where insertions are reported, under FI_EVENT. */
	struct settle_eq *eq;
	uint64_t flags;

	/* Taken before any group's lock. */
	struct settle_lock lock;
	struct settle_list endpoints;
};

static inline struct settle_av *settle_to_av(void *fid)
{
	return fid;
}

int settle_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
		   struct fid_av **fid, void *context);
/* NULL for anything but one of our address vectors. */
struct settle_av *settle_av_from(struct fid *fid);

#endif
