/* SPDX-License-Identifier: BSD-2-Clause */
/* Data that can be checked, fast enough for an emulated processor. */
#ifndef FT_PAYLOAD_H
#define FT_PAYLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WORD sizeof(uint64_t)

void payload_fill(void *data, size_t size, uint64_t first);
/* The offset of the first word that is wrong, or size. */
size_t payload_check(const void *data, size_t size, uint64_t first);
/* The word at an offset that is a multiple of 8. */
uint64_t payload_word(uint64_t first, size_t offset);

#endif
