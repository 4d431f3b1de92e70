/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What fi_settle reads of one endpoint. It, and all that it points to, is in
 * the memory file of base/board.h. A queue's pending operations are its aged
 * list, then its ring from `oldest` up to `next_free` (track/queue.h).
 */
#ifndef SETTLE_REPORT_SHEET_H
#define SETTLE_REPORT_SHEET_H

#include "base/name.h"
#include "track/queue.h"

struct settle_sheet {
	struct settle_sheet *next;
	struct settle_sheet *prev;
	const struct settle_queue *sends;
	const struct settle_queue *receives;
	/* NULL unless the endpoint's addresses are known by index. */
	const struct settle_names *names;
	/* No young operation was posted before this time. */
	uint64_t young_since;
	_Atomic uint64_t peers_lost;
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

void settle_sheet_post(struct settle_sheet *sheet);
/* Prints the summary too, if that is on. */
void settle_sheet_withdraw(struct settle_sheet *sheet);

struct settle_counts settle_sheet_counts(const struct settle_sheet *sheet);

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

static inline const char *settle_kind_name(unsigned int kind)
{
	static const char *const names[SETTLE_KINDS] = {
		[SETTLE_SEND] = "send",
		[SETTLE_TSEND] = "tsend",
		[SETTLE_WRITE] = "write",
		[SETTLE_READ] = "read",
		[SETTLE_ATOMIC] = "atomic",
		[SETTLE_FETCH] = "fetch",
		[SETTLE_RECV] = "recv",
		[SETTLE_TRECV] = "trecv",
		[SETTLE_MULTI_RECV] = "multi_recv",
		[SETTLE_CLAIM] = "claim",
	};

	return kind < SETTLE_KINDS ? names[kind] : "unknown";
}

#endif
