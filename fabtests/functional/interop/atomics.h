/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef INTEROP_ATOMICS_H
#define INTEROP_ATOMICS_H

/* fi_query_atomic() and the fi_*atomicvalid() calls, over the whole table. */
void compare_atomic_queries(void);
/* Each operation that is offered, on each datatype, with random operands. */
void compare_every_atomic(void);
/* As a step of a program, among the first `nodes` endpoints. */
void compare_random_atomic(int nodes);

#endif
