/* SPDX-License-Identifier: BSD-2-Clause */
/* Each thread has a sequence of its own, which is the same on every machine. */
#ifndef FT_RANDOM_H
#define FT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

/* FT_SEED, if it is set. */
uint64_t ft_first_seed(uint64_t fallback);
void ft_random_seed(uint64_t seed);
uint64_t ft_random_bits(void);
unsigned int ft_random_below(uint64_t limit);
bool ft_one_in(unsigned int count);

#define FT_PICK(array) \
	((array)[ft_random_below(sizeof(array) / sizeof((array)[0]))])

#endif
