/* SPDX-License-Identifier: BSD-2-Clause */
/* Text that came from a process, within the quotes of a format. */
#ifndef SETTLE_SNAPSHOT_QUOTE_H
#define SETTLE_SNAPSHOT_QUOTE_H

#include "base/util.h"

#include <stdio.h>

enum audience {
	FOR_JSON,
	FOR_PROMETHEUS
};

void print_quoted(FILE *out, const char *text, enum audience audience);

#endif
