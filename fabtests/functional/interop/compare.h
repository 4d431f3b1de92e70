/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Both processes make the same calls here in the same order. The one on stock
 * rxm passes its values on; the one on the layer judges.
 */
#ifndef INTEROP_COMPARE_H
#define INTEROP_COMPARE_H

#include "fabtest.h"
#include "faults.h"

enum role {
	STOCK,
	LAYER,
	LAYER_ALONE
};

extern enum role role;

void compare_start(enum role mine, const struct ft_peer *other);
/* Fails if anything differed. */
void compare_finish(void);
/* Starts the random sequence, and names the seed in what is reported. */
void compare_seed(unsigned long value);
/* Says where the following values come from. */
void compare_place(const char *format, ...)
	__attribute__((format(printf, 1, 2)));

/* The layer must agree with stock, unless the table of faults says why not. */
void compare(unsigned int situation, enum field field, int64_t value);
/* And it must give what the manual asks for, whatever stock does. */
void require(unsigned int situation, enum field field, int64_t value,
	     int64_t manual);

#endif
