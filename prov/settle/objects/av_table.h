/* SPDX-License-Identifier: BSD-2-Clause */
/* The calls of an address vector that serves our own RDM endpoints. */
#ifndef SETTLE_OBJECTS_AV_TABLE_H
#define SETTLE_OBJECTS_AV_TABLE_H

#include "compat/compat.h"

extern struct settle_ops_av settle_av_table_ops;

/* What no address vector of ours offers. */
int settle_av_no_set(struct fid_av *fid, struct fi_av_set_attr *attr,
		     struct fid_av_set **set, void *context);
int settle_av_no_insert_key(struct fid_av *fid, const void *key, size_t size,
			    fi_addr_t *addr, uint64_t flags);
int settle_av_no_lookup_key(struct fid_av *fid, fi_addr_t addr, void *key,
			    size_t *size);

#endif
