/* SPDX-License-Identifier: BSD-2-Clause */
/* The wait graph as SVG, for the page. */
#ifndef SETTLE_TOOL_WHY_PICTURE_H
#define SETTLE_TOOL_WHY_PICTURE_H

#include "tool/why/groups.h"

/* Each box links to the element "j<job>g<group>". */
void picture_print(const struct groups *groups, size_t job);
/* At most so many bytes of printable ASCII, as the text of an element. */
void print_markup(const char *text, size_t most);

#endif
