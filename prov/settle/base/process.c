/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/process.h"

#include <unistd.h>

static int32_t own_rank(void)
{
	static const char *const names[] = SETTLE_RANK_VARIABLES;

	for (size_t i = 0; i < settle_count_of(names); i++) {
		const char *text = getenv(names[i]);
		char *end;
		long rank;

		if (!text)
			continue;
		rank = strtol(text, &end, 10);
		return end == text || *end || rank < 0 || rank > INT32_MAX ?
			       -1 :
			       (int32_t)rank;
	}
	return -1;
}

void settle_process_self(struct settle_process *process)
{
	*process = (struct settle_process){ .pid = (uint32_t)getpid(),
					    .rank = own_rank() };
	gethostname(process->host, sizeof(process->host) - 1);
}
