/* SPDX-License-Identifier: BSD-2-Clause */
/* The stranger's packets: sound ones, with the flaws that the input asks for.
 */
#ifndef FORGE_H
#define FORGE_H

#include "victim.h"

/* Changes up to three of the bytes. */
void forge_flaws(struct fuzz_input *input, void *data, size_t size);
void forge_packet(struct fuzz_input *input, struct link *link);
/* Reads or writes with the last key that the victim has given out. */
void forge_access(struct fuzz_input *input, struct link *link);

/* The whole input for a sound one. */
#define FORGE_INTRODUCTION 0x80

#endif
