/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding the cause of a job's trouble, if it can be told. */
#ifndef SETTLE_TOOL_WHY_DIAGNOSE_H
#define SETTLE_TOOL_WHY_DIAGNOSE_H

#include "tool/why/match.h"

enum cause {
	MISMATCH,
	DEADLOCK,
	STRAGGLER,
	DIED,
	HAS_EXITED,
	IS_UNREACHABLE,
	CAUSES
};

struct finding {
	enum cause cause;
	/* Of a deadlock, in the order of the cycle. */
	struct nodes culprits;
	/* All that are held up, directly or not. */
	struct nodes waiters;
	struct near_miss miss;
};

enum verdict_of_job {
	STUCK,
	CANNOT_TELL,
	PROGRESSING,
	NOBODY_WAITS,
	VERDICTS
};

struct diagnosis {
	const struct job *job;
	enum verdict_of_job verdict;
	struct finding *findings;
	size_t count;
	/* Beyond the first few. */
	size_t more;
	/* Without a finding: those that the waits lead to. */
	struct nodes loose_ends;
};

void diagnose(struct diagnosis *diagnosis, const struct job *job,
	      uint64_t patience);
void diagnosis_free(struct diagnosis *diagnosis);

#endif
