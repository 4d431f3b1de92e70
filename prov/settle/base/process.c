/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/process.h"

#include <unistd.h>

#include "base/parse.h"

static int32_t own_rank(void)
{
	static const char *const names[] = { SETTLE_RANK_VARIABLES };

	for (size_t i = 0; i < settle_count_of(names); i++) {
		const char *text = getenv(names[i]);

		if (text)
			return (int32_t)settle_parse_number(text);
	}
	return -1;
}

void settle_process_self(struct settle_process *process)
{
	*process = (struct settle_process){ .pid = (uint32_t)getpid(),
					    .rank = own_rank() };
	gethostname(process->host, sizeof(process->host) - 1);
}
