/* SPDX-License-Identifier: BSD-2-Clause */
/* Printing text that came from another process, and colour. */
#ifndef SETTLE_TOOL_TEXT_H
#define SETTLE_TOOL_TEXT_H

#include "base/util.h"

#include <stdio.h>

/* As printable ASCII. */
void print_escaped(FILE *out, const char *text);

#define AGE_TEXT 16
/* Returns `text`. */
const char *age_text(uint64_t ms, char text[AGE_TEXT]);
/* C0 or C1, other than tab and newline. */
bool has_control_codes(const char *text);

enum colour {
	PLAIN = 0,
	BOLD = 1,
	RED = 31,
	GREEN = 32,
	YELLOW = 33
};

/* Does nothing unless stdout is a terminal that wants colour. */
void set_colour(enum colour colour);

#endif
