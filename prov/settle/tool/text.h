/* SPDX-License-Identifier: BSD-2-Clause */
/* Printing text that came from another process, and colour. */
#ifndef SETTLE_TOOL_TEXT_H
#define SETTLE_TOOL_TEXT_H

#include "base/util.h"

enum audience {
	FOR_TERMINAL,
	FOR_JSON,
	FOR_PROMETHEUS
};

/* To stdout, without the surrounding quotes. */
void print_escaped(const char *text, enum audience audience);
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
