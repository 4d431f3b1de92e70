/* SPDX-License-Identifier: BSD-2-Clause */
/* What the libFuzzer targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* By descriptor, since a target may have captured the stream. */
static inline _Noreturn void fuzz_fail(const char *file, int line,
				       const char *text)
{
	dprintf(STDERR_FILENO, "%s:%d: not true: %s\n", file, line, text);
	abort();
}

#define FUZZ_CHECK(cond) \
	((cond) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #cond))

struct fuzz_input {
	const uint8_t *data;
	size_t left;
};

/* Zeros follow the end of the input. */
static inline void fuzz_take(struct fuzz_input *input, void *to, size_t size)
{
	size_t there = size < input->left ? size : input->left;

	memset(to, 0, size);
	memcpy(to, input->data, there);
	input->data += there;
	input->left -= there;
}

static inline uint8_t fuzz_byte(struct fuzz_input *input)
{
	uint8_t byte;

	fuzz_take(input, &byte, 1);
	return byte;
}

/* Up to `end`, in an allocation of its own so that an overrun shows. */
static inline char *fuzz_text(struct fuzz_input *input, char end)
{
	const uint8_t *found = memchr(input->data, end, input->left);
	size_t length = found ? (size_t)(found - input->data) : input->left;
	char *text = strndup((const char *)input->data, length);

	FUZZ_CHECK(text);
	input->data += length + !!found;
	input->left -= length + !!found;
	return text;
}

#endif
