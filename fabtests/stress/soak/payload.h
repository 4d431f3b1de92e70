/* SPDX-License-Identifier: BSD-2-Clause */
/* Data that can be checked, fast enough for an emulated processor. */
#ifndef SOAK_PAYLOAD_H
#define SOAK_PAYLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A message's first word, which also seeds the rest. */
union label {
	struct {
		uint64_t number : 32;
		uint64_t size : 24;
		uint64_t from : 3;
		uint64_t to : 3;
		uint64_t tag : 2; /* 0: untagged */
	};
	uint64_t word;
};

#define WORD sizeof(uint64_t)
#define POISON 0xdeadbeefdeadbeefULL

void payload_fill(void *data, size_t size, uint64_t first);
/* The offset of the first word that is wrong, or size. */
size_t payload_check(const void *data, size_t size, uint64_t first);
/* The word at an offset that is a multiple of 8. */
uint64_t payload_word(uint64_t first, size_t offset);

#endif
