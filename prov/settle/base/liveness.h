/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Telling a silent host from a slow process. A connection with work pending is
 * looked at four times in each keepalive period. Its host is silent once
 * nothing has come from it for nine looks, and probes have gone unanswered for
 * the last two. Every probe is one that the host answers by itself.
 */
#ifndef SETTLE_BASE_LIVENESS_H
#define SETTLE_BASE_LIVENESS_H

#include "base/probe.h"

/* All zeros is one that nothing depends on. */
struct settle_liveness {
	/* The last sign of life, or the start of the wait. */
	uint64_t heard;
	/* Since when probes have gone unanswered, or zero. */
	uint64_t doubted;
	uint64_t signs;
	struct settle_probe *probe;

	/* Of a socket: its counts when it was last heard. */
	uint32_t segments;
	uint32_t retransmissions;
	bool sampled;
	/* Kernel keepalive is on, and has a short fuse. */
	bool keepalive;
	bool hurried;
	/* No firewall keeps its host from answering base/probe.h. */
	bool answers_probes;
};

/* The time between two looks, or SETTLE_NEVER. */
uint64_t settle_liveness_interval(void);

/*
 * Begins a look. `signs` is a count that only a live host makes rise. If it has
 * not, one of the judgements below follows.
 */
bool settle_liveness_is_quiet(struct settle_liveness *liveness, uint64_t signs,
			      uint64_t now);
/* These two are true if the host is silent. */
bool settle_liveness_judge_socket(struct settle_liveness *liveness, int fd,
				  uint64_t now);
bool settle_liveness_judge(struct settle_liveness *liveness,
			   enum settle_answer answer, uint64_t now);
/* It has been quiet for long enough to ask for such an answer. */
bool settle_liveness_wants_probe(const struct settle_liveness *liveness,
				 uint64_t now);

/* Its host has answered a probe, and has not been silent since. */
bool settle_liveness_vouches(const struct settle_liveness *liveness,
			     uint64_t now);

/* An attempt to reach it has failed. True once it has been away that long. */
bool settle_liveness_outlasts(struct settle_liveness *liveness, uint64_t outage,
			      uint64_t now);
/* The host is the same, and the next socket is another. */
void settle_liveness_change_socket(struct settle_liveness *liveness);

/* Has the kernel probe that socket within a second. */
void settle_liveness_hurry(struct settle_liveness *liveness, int fd);
/* Nothing depends on it any more. `fd` may be negative. */
void settle_liveness_rest(struct settle_liveness *liveness, int fd);
void settle_liveness_destroy(struct settle_liveness *liveness);

#endif
