/* SPDX-License-Identifier: BSD-2-Clause */
/* The same sequence in both processes, and on every machine. */
#ifndef INTEROP_RANDOM_H
#define INTEROP_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

void random_seed(uint64_t seed);
uint64_t random_bits(void);
unsigned int random_below(uint64_t limit);
bool one_in(unsigned int count);

#define PICK(array) ((array)[random_below(sizeof(array) / sizeof((array)[0]))])

#endif
