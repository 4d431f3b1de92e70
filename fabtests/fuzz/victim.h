/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A real RDM endpoint for the stranger to abuse, with a healthy peer beside it.
 * The model checks each completion, and the sanitizers each buffer.
 */
#ifndef VICTIM_H
#define VICTIM_H

#include "fuzz.h"
#include "stranger.h"

/* Takes two bytes of options, and opens the stranger too. */
void victim_begin(struct fuzz_input *input);
/* One thing that the application or the network does. */
void victim_act(struct fuzz_input *input);
/* Everybody does all that they can now. */
void victim_progress(void);
/* Checks the healthy connection, and closes everything. */
void victim_end(void);

/* The memory that is open to atomics, or with `guarded` to reads alone. */
struct fi_rma_iov victim_region(bool guarded);
bool victim_is_healthy_id(uint64_t conn_id);

#endif
