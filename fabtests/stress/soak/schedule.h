/* SPDX-License-Identifier: BSD-2-Clause */
/* The supervisor's rounds of harm, and its audits between them. */
#ifndef SOAK_SCHEDULE_H
#define SOAK_SCHEDULE_H

#include "board.h"

#define HEAP_SLACK (256 << 10)

/* The most that any survivor's use grew. Not known if all were replaced. */
struct growth {
	bool known;
	struct ft_usage usage;
};

struct growth schedule_run(void);

#endif
