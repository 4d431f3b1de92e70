/* SPDX-License-Identifier: BSD-2-Clause */
/* One finding of fi_settle doctor. */
#ifndef SETTLE_TOOL_REPORT_H
#define SETTLE_TOOL_REPORT_H

#include "base/util.h"

enum verdict {
	FINE,
	WARNING,
	PROBLEM
};

/* `fix` may be NULL. */
void report(enum verdict verdict, const char *fix, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
