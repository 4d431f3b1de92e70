/* SPDX-License-Identifier: BSD-2-Clause */
/* Completion queues. */
#ifndef SETTLE_OBJECTS_CQ_H
#define SETTLE_OBJECTS_CQ_H

#include "objects/reader.h"
#include "track/stream.h"

struct settle_cq {
	struct fid_cq fid;
	struct settle_stream stream;
	struct settle_reader reader;
	struct fi_ops_cq ops;
	bool locked;
	/* Reads since our own RDM endpoints last made progress. */
	unsigned int idle_reads;
	bool waits_for_threshold;
	/* It has been bound for receives, so it can take a shared context's. */
	bool receives;
	/* fi_cq_signal, until a blocking read has returned for it. */
	atomic_bool signaled;
};

static inline struct settle_cq *settle_to_cq(void *fid)
{
	return fid;
}

int settle_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr,
		   struct fid_cq **fid, void *context);
/* NULL for anything but one of our completion queues. */
struct settle_cq *settle_cq_from(struct fid *fid);

/* read.c */
void settle_cq_init_reads(struct settle_cq *cq);
int settle_cq_trywait(struct settle_cq *cq);

#endif
