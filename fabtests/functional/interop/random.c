/* SPDX-License-Identifier: BSD-2-Clause */
#include "random.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
	state = seed;
}

/* SplitMix64. */
uint64_t random_bits(void)
{
	uint64_t bits = state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

unsigned int random_below(uint64_t limit)
{
	return random_bits() % limit;
}

bool one_in(unsigned int count)
{
	return !random_below(count);
}
