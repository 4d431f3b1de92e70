/* SPDX-License-Identifier: BSD-2-Clause */
#include "payload.h"

#include <string.h>

#define STRIDE 0x9e3779b97f4a7c15ULL

uint64_t payload_word(uint64_t first, size_t offset)
{
	return first + offset / WORD * STRIDE;
}

void payload_fill(void *data, size_t size, uint64_t first)
{
	char *at = data;

	for (; size >= WORD; size -= WORD, at += WORD, first += STRIDE)
		memcpy(at, &first, WORD);
	memcpy(at, &first, size);
}

size_t payload_check(const void *data, size_t size, uint64_t first)
{
	const char *bytes = data;
	size_t offset = 0;
	uint64_t word;

	for (; size - offset >= WORD; offset += WORD, first += STRIDE) {
		memcpy(&word, bytes + offset, WORD);
		if (word != first)
			return offset;
	}
	return memcmp(bytes + offset, &first, size - offset) ? offset : size;
}
