/* SPDX-License-Identifier: BSD-2-Clause */
/* The four forms of an answer, on standard output. */
#ifndef SETTLE_TOOL_WHY_OUTPUT_H
#define SETTLE_TOOL_WHY_OUTPUT_H

#include "tool/why/answer.h"

void output_text(const struct answers *answers);
void output_json(const struct answers *answers);
void output_dot(const struct answers *answers);
void output_html(const struct answers *answers);

#endif
