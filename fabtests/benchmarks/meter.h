/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Measured sections. Each prints "name value unit": nanoseconds per operation,
 * or, with FT_COUNTING set, the number of operations, by which
 * contrib/bench-instructions divides callgrind's counts.
 */
#ifndef FT_METER_H
#define FT_METER_H

#include <stddef.h>
#include <stdint.h>

void ft_meter_start(void);
void ft_meter_stop(size_t operations, const char *name_format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * Moves this thread's monotonic clock forward. With FT_COUNTING set nothing
 * else does, so the layer's timed work does not depend on valgrind's speed.
 */
void ft_clock_advance(uint64_t microseconds);

#endif
