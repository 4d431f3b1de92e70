/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include <rdma/fi_errno.h>

struct fi_provider settle_provider = {
	.name = SETTLE_NAME,
	.version = FI_VERSION(0, 1),
};

void settle_say(const char *format, ...)
{
	char line[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	/* One call, so that lines from several ranks do not interleave. */
	fprintf(stderr, SETTLE_NAME ": %s\n", line);
}

int settle_refuse(const char *feature)
{
	SETTLE_WARN(CORE,
		    "refused: %s would bypass the tracking of operations\n",
		    feature);
	return -FI_ENOSYS;
}
