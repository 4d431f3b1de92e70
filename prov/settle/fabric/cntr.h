/* SPDX-License-Identifier: BSD-2-Clause */
/* Counters. Where a lower provider counts, we add the errors that are ours. */
#ifndef SETTLE_FABRIC_CNTR_H
#define SETTLE_FABRIC_CNTR_H

#include "fabric/pollable.h"
#include "track/counter.h"

struct settle_cntr {
	struct fid_cntr fid;
	struct settle_counter counter;
	struct settle_pollable pollable;
	/* The error count that the application last learnt of. */
	uint64_t errors_seen;
};

/* `inner_attr` gets what to ask of a lower provider. */
int settle_cntr_create(const struct fi_cntr_attr *attr,
		       struct fi_cntr_attr *inner_attr,
		       struct settle_cntr **result);
/* Hands it to the application or, if `ret` is an error, frees it. */
int settle_cntr_publish(struct settle_cntr *cntr, struct fid_domain *domain,
			struct fid_cntr **fid, void *context, int ret);
/* NULL for anything but one of our counters. */
struct settle_cntr *settle_cntr_from(struct fid *fid);
int settle_cntr_trywait(struct settle_cntr *cntr);
/* Unlike fi_cntr_readerr, this leaves them to end the next fi_cntr_wait. */
uint64_t settle_cntr_peek_errors(struct fid_cntr *fid);

#endif
