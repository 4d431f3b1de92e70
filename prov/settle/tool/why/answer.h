/* SPDX-License-Identifier: BSD-2-Clause */
/* All that is said of a job, ready for any form of output. */
#ifndef SETTLE_TOOL_WHY_ANSWER_H
#define SETTLE_TOOL_WHY_ANSWER_H

#include "tool/why/groups.h"

struct lines {
	char **all;
	size_t count;
};

struct answer {
	struct diagnosis diagnosis;
	/* One for each finding, or else one. The evidence is for the same. */
	struct lines sentences;
	struct lines *evidence;
	char *title;
	struct groups groups;
	struct lines blind_spots;
};

/* Of all jobs, the worst first. */
struct answers {
	struct answer *all;
	size_t count;
	enum verdict_of_job verdict;
	/* What holds for all: hosts that did not answer, and the like. */
	struct lines notes;
};

/* For one that has its diagnosis. */
void answer_compose(struct answer *answer);
void answer_free(struct answer *answer);
void lines_free(struct lines *lines);

#endif
