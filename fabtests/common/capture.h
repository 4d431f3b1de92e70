/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading what this process writes to standard error. */
#ifndef FT_CAPTURE_H
#define FT_CAPTURE_H

void ft_capture_start(void);
/* Returns all that was written since the start, until the next call. */
const char *ft_capture_stop(void);

int ft_occurrences(const char *text, const char *word);

#endif
