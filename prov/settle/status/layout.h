/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The status file, in which a process keeps its operations, and from which
 * fi_settle reads them. The file has no name: it is reached through
 * /proc/PID/fd, so the kernel admits only the same user or root, and it goes
 * away with the process. It holds no message contents.
 *
 * The process takes no notice of readers. Pointers in the file are its own,
 * and `segments` says where in the file each one leads.
 */
#ifndef SETTLE_STATUS_LAYOUT_H
#define SETTLE_STATUS_LAYOUT_H

#include "base/name.h"

#include <rdma/fabric.h>

#define SETTLE_STATUS_FILE "ofi_settle"
#define SETTLE_STATUS_MAGIC "ofi_settle state"
/* Raise it with any change to a struct that the header leads to. */
#define SETTLE_STATUS_VERSION 4
#define SETTLE_STATUS_SEGMENTS 512
#define SETTLE_BREAKS_KEPT 16

struct settle_counts {
	uint64_t posted;
	uint64_t completed;
	uint64_t failed;
	uint64_t canceled;
};

/* One endpoint. track/queue.h says how to list a queue's operations. */
struct settle_ep_status {
	struct settle_ep_status *next;
	struct settle_ep_status *prev;
	const struct settle_queue *sends;
	const struct settle_queue *receives;
	/* NULL unless the endpoint's addresses are known by index. */
	const struct settle_names *names;
	/* No operation without a stamp was posted before this time. */
	uint64_t posting_since;
	_Atomic uint64_t peers_lost;
	_Atomic uint32_t breaks;
	_Atomic uint32_t resumes;
	uint32_t serial;
	/* enum fi_ep_type; FI_EP_UNSPEC for a shared receive context. */
	uint32_t type;
	char provider[23];
	/* Nonzero on an RDM endpoint without FI_DIRECTED_RECV. */
	uint8_t ignores_source;
	/* A family of zero means unknown. Only a MSG endpoint has one peer. */
	struct settle_name own_name;
	struct settle_name peer_name;
};

/* The peer with that rank or, if it is negative, that name; or all. */
struct settle_break {
	int32_t rank;
	struct settle_name peer;
};

/* The only part that fi_settle writes to: a request, and then `asked`. */
struct settle_rehearsal {
	_Atomic uint32_t asked;
	/* The process's answers: `asked` as it last saw it, and a total. */
	_Atomic uint32_t taken;
	_Atomic uint32_t broken;
	struct settle_break requests[SETTLE_BREAKS_KEPT];
};

struct settle_segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size;
};

struct settle_status_header {
	/* These three stay in place in every version. */
	char magic[16];
	uint32_t version;
	char release[28];

	/* The endpoints that are open, newest first. */
	struct settle_ep_status *endpoints;
	/* The sums of those that have closed. */
	uint64_t closed_posted;
	uint64_t closed_completed;
	uint64_t closed_failed;
	uint64_t closed_canceled;
	uint64_t closed_peers_lost;
	uint64_t closed_breaks;
	uint64_t closed_resumes;

	struct settle_rehearsal rehearsal;

	uint64_t segment_count;
	struct settle_segment segments[SETTLE_STATUS_SEGMENTS];
};

static inline const char *settle_type_name(uint32_t type)
{
	switch (type) {
	case FI_EP_UNSPEC:
		return "srx";
	case FI_EP_MSG:
		return "msg";
	case FI_EP_DGRAM:
		return "dgram";
	default:
		return "rdm";
	}
}

#endif
