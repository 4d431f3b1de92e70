/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps text from a user or a process from driving a terminal. */
#ifndef SETTLE_BASE_ESCAPE_H
#define SETTLE_BASE_ESCAPE_H

#include "base/util.h"

/* The room for text of so many bytes. */
#define SETTLE_ESCAPED(size) ((size_t)4 * (size) + 1)

/*
 * Doubles backslashes, and writes \xNN for all but printable ASCII: a terminal
 * would also obey marks that reorder or hide text. Returns `to`.
 */
char *settle_escape(char *to, const char *text, size_t size);

#endif
