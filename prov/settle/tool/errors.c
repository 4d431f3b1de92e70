/* SPDX-License-Identifier: BSD-2-Clause */
/* The tool's own messages, and allocation that cannot return failure. */
#include "tool/tool.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"
#include "snapshot/snapshot.h"

/* Fixed, since running out of memory is one of the messages. */
#define LONGEST_MESSAGE 8192

static void say(const char *format, va_list arguments, const char *ending)
{
	char raw[LONGEST_MESSAGE] = "", text[SETTLE_ESCAPED(LONGEST_MESSAGE)];

	vsnprintf(raw, sizeof(raw), format, arguments);
	fflush(stdout);
	fprintf(stderr, "fi_settle: %s%s",
		settle_escape(text, raw, strlen(raw)), ending);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments, "\n");
	va_end(arguments);
}

int usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments, "; see fi_settle --help\n");
	va_end(arguments);
	return TOOL_USAGE;
}

static _Noreturn void out_of_memory(void)
{
	complain("out of memory");
	exit(TOOL_PROBLEM);
}

void *must_resize(void *memory, size_t count, size_t size)
{
	memory = reallocarray(memory, count ? count : 1, size);
	if (!memory)
		out_of_memory();
	return memory;
}

char *must_format(const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		out_of_memory();
	return text;
}

void *must_append(void *array, size_t *count, size_t size)
{
	void *element = snapshot_append(array, count, size);

	if (!element)
		out_of_memory();
	return element;
}

FILE *text_open(struct text *text)
{
	text->out = open_memstream(&text->bytes, &text->size);
	if (!text->out)
		out_of_memory();
	return text->out;
}

char *text_close(struct text *text)
{
	if (fclose(text->out))
		out_of_memory();
	return text->bytes;
}
