/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "fabtest.h"

static _Thread_local uint64_t state;

uint64_t ft_first_seed(uint64_t fallback)
{
	const char *text = getenv("FT_SEED");
	char *end;
	uint64_t seed;

	if (!text)
		return fallback;
	seed = strtoull(text, &end, 0);
	if (!*text || *end)
		FT_FAIL("FT_SEED=\"%s\" is not a number", text);
	return seed;
}

void ft_random_seed(uint64_t seed)
{
	state = seed;
}

/* SplitMix64. */
uint64_t ft_random_bits(void)
{
	uint64_t bits = state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

unsigned int ft_random_below(uint64_t limit)
{
	return ft_random_bits() % limit;
}

bool ft_one_in(unsigned int count)
{
	return !ft_random_below(count);
}
