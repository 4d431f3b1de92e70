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

#include "base/list.h"
#include "base/name.h"
#include "base/process.h"

#include <rdma/fabric.h>

#define SETTLE_STATUS_FILE "ofi_settle"
#define SETTLE_STATUS_MAGIC "ofi_settle state"
/* Raise it with any change to a struct that the header leads to. */
#define SETTLE_STATUS_VERSION 5
#define SETTLE_STATUS_SEGMENTS 512
#define SETTLE_BREAKS_KEPT 16
#define SETTLE_NOTES 128
/* A pause of so many milliseconds ends a run of attempts. */
#define SETTLE_ATTEMPT_GAP 2000

struct settle_counts {
	uint64_t posted;
	uint64_t completed;
	uint64_t failed;
	uint64_t canceled;
};

/* A probe that finds nothing, or a post that returns -FI_EAGAIN. */
struct settle_attempt {
	/* The first and the latest of a run of them. Zero if it has ended. */
	uint64_t since;
	uint64_t latest;
	uint64_t tag;
	uint64_t ignore;
	uint64_t size;
	uint32_t addr;
	uint32_t kind;
};

enum settle_peer_state {
	SETTLE_PEER_UNCONNECTED,
	SETTLE_PEER_CONNECTING,
	SETTLE_PEER_CONNECTED,
	SETTLE_PEER_RESUMING,
	SETTLE_PEER_REFUSING,
	/* The rest are lost. This one had no session, or we cut it. */
	SETTLE_PEER_DISCONNECTED,
	SETTLE_PEER_CLOSED,
	SETTLE_PEER_CRASHED,
	SETTLE_PEER_UNREACHABLE,
	SETTLE_PEER_STATES
};

struct settle_peer_status {
	struct settle_list link;
	/* Messages. The two ends' counts show whether any is on its way. */
	uint32_t sent;
	uint32_t received;
	struct settle_attempt retry;
	uint64_t since;
	uint32_t state;
	struct settle_name name;
	struct settle_process process;
};

/* An unexpected message. */
struct settle_note {
	/* NULL if the slot is free. */
	const struct settle_peer_status *peer;
	uint64_t tag;
	uint64_t size;
	uint32_t order;
	uint32_t tagged;
};

/* What an RDM endpoint of the layer's own adds. */
struct settle_rdm_status {
	/* When it last made progress, and when that last found anything. */
	uint64_t last_call;
	uint64_t last_news;
	/* See settle_news: as it was at that time. */
	uint64_t news;
	/* Unexpected messages and accepted transmits, so far. */
	uint64_t traffic;
	/* Unexpected messages that wait. */
	uint64_t waiting;
	/* Its last call was to ask whether it may sleep. */
	uint32_t asleep;
	struct settle_attempt probe;
	struct settle_list peers;
	/* The last few that were lost, and that nothing refers to. */
	struct settle_list former_peers;
	struct settle_note notes[SETTLE_NOTES];
};

/* One endpoint. track/queue.h says how to list a queue's operations. */
struct settle_ep_status {
	struct settle_ep_status *next;
	struct settle_ep_status *prev;
	const struct settle_queue *sends;
	const struct settle_queue *receives;
	/* NULL unless the endpoint's addresses are known by index. */
	const struct settle_names *names;
	/* NULL for any other kind. */
	const struct settle_rdm_status *rdm;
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
