/* SPDX-License-Identifier: BSD-2-Clause */
#include "directed.h"

#include <stdio.h>

void given(const char *text)
{
	struct sequence sequence;

	model_prepare();
	sequence_parse(&sequence, text);
	model_begin(&sequence);
	model_take_steps(&sequence);
}

void then(const char *steps)
{
	struct sequence sequence;
	char text[256];

	snprintf(text, sizeof(text), "%s,%s", model.world->name, steps);
	sequence_parse(&sequence, text);
	model_take_steps(&sequence);
}

unsigned int count_results(int err)
{
	unsigned int count = 0;
	struct op *op;

	for_each_op(op) count += op->accepted && op->err == err;
	return count;
}

void expect_at_end(int err, unsigned int count)
{
	then("drain");
	FT_EQ(count_results(err), count);
	model_end();
}
