/* SPDX-License-Identifier: BSD-2-Clause */
/* Strict readers of what fi_settle prints. Each aborts on a violation. */
#ifndef FUZZ_GRAMMAR_H
#define FUZZ_GRAMMAR_H

#include <stddef.h>

/* Printable ASCII only. Returns the number of lines. */
size_t check_terminal(const char *text);
/* One object on one line. Returns how often `key` is a key. */
size_t check_json(const char *text, const char *key);
/* Returns the number of labels, over all samples. */
size_t check_prometheus(const char *text);

#endif
