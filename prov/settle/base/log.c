/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include <rdma/fi_errno.h>

#include "base/escape.h"

#define LONGEST_MESSAGE 512
#define COMPLAINTS_SAID 8

struct fi_provider settle_provider = {
	.name = SETTLE_NAME,
	.version = FI_VERSION(0, 1),
};

static __attribute__((format(printf, 2, 0))) void
compose(char text[SETTLE_ESCAPED(LONGEST_MESSAGE)], const char *format,
	va_list arguments)
{
	char raw[LONGEST_MESSAGE] = "";
	size_t size;

	vsnprintf(raw, sizeof(raw), format, arguments);
	size = strlen(raw);
	/* Only the final newline is the message's own. */
	if (size && raw[size - 1] == '\n')
		size--;
	settle_escape(text, raw, size);
}

void settle_log(enum fi_log_level level, enum fi_log_subsys subsystem,
		const char *function, int line, const char *format, ...)
{
	char text[SETTLE_ESCAPED(LONGEST_MESSAGE)];
	int saved_errno = errno;
	va_list arguments;

	if (!fi_log_enabled(&settle_provider, level, subsystem))
		return;
	va_start(arguments, format);
	compose(text, format, arguments);
	va_end(arguments);
	fi_log(&settle_provider, level, subsystem, function, line, "%s\n",
	       text);
	errno = saved_errno;
}

void settle_say(const char *format, ...)
{
	char line[SETTLE_ESCAPED(LONGEST_MESSAGE)];
	va_list arguments;

	va_start(arguments, format);
	compose(line, format, arguments);
	va_end(arguments);
	/* One call, so that lines from several ranks do not interleave. */
	fprintf(stderr, SETTLE_NAME ": %s\n", line);
}

void settle_complain(const char *format, ...)
{
	static atomic_uint count;
	char text[LONGEST_MESSAGE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (settle_peek(&count) < COMPLAINTS_SAID && count++ < COMPLAINTS_SAID)
		settle_say("%s", text);
	else
		SETTLE_WARN(EP_CTRL, "%s\n", text);
}

int settle_refuse(const char *feature)
{
	SETTLE_WARN(CORE,
		    "refused: %s would bypass the tracking of operations\n",
		    feature);
	return -FI_ENOSYS;
}
