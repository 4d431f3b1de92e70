/* SPDX-License-Identifier: BSD-2-Clause */
/* For a case that takes a few steps at a time, and looks in between. */
#ifndef DIRECTED_H
#define DIRECTED_H

#include "model.h"

/* Begins a run with a whole sequence, to which then() adds steps. */
void given(const char *text);
void then(const char *steps);
/* Of the accepted operations, those with that error, 0 or NO_RESULT. */
unsigned int count_results(int err);
/* Ends the run. */
void expect_at_end(int err, unsigned int count);

#endif
