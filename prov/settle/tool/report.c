/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "tool/text.h"

void report(enum verdict verdict, const char *fix, const char *format, ...)
{
	static const char *const labels[] = { "ok", "warning", "problem" };
	static const enum colour colours[] = { GREEN, YELLOW, RED };
	char line[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	set_colour(colours[verdict]);
	printf("%-9s", labels[verdict]);
	set_colour(PLAIN);
	print_escaped(stdout, line);
	putchar('\n');
	if (fix)
		printf("%9sfix: %s\n", "", fix);
	fflush(stdout);
}
