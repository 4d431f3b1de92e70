/* SPDX-License-Identifier: BSD-2-Clause */
/* Counters. Where a lower provider counts, we add the errors that are ours. */
#ifndef SETTLE_OBJECTS_CNTR_H
#define SETTLE_OBJECTS_CNTR_H

#include "objects/reader.h"
#include "track/tracker.h"

struct settle_cntr {
	struct fid_cntr fid;
	struct settle_tally tally;
	struct settle_reader reader;
	/* The error count that the application last learnt of. */
	uint64_t errors_seen;
};

int settle_cntr_open(struct fid_domain *domain, struct fi_cntr_attr *attr,
		     struct fid_cntr **fid, void *context);
/* NULL for anything but one of our counters. */
struct settle_cntr *settle_cntr_from(struct fid *fid);
int settle_cntr_trywait(struct settle_cntr *cntr);
/* Unlike fi_cntr_readerr, this leaves them to end the next fi_cntr_wait. */
uint64_t settle_cntr_peek_errors(struct fid_cntr *fid);

#endif
