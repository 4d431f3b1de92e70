/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Sequences of posts, completions, cancels, losses and closes over the scripted
 * provider, judged by the model. With FT_SHOW set, each input is printed in the
 * form that "unit/property replay" takes.
 */
#include "fuzz.h"
#include "../unit/model/model.h"

static struct sequence sequence;

/* A failed check ends in _exit, at which libFuzzer would save no input. */
_Noreturn void __wrap__exit(int status settle_unused)
{
	printf("FT_REPLAY=");
	sequence_print(&sequence);
	fflush(stdout);
	abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	model_prepare();
	sequence_decode(&sequence, data, size);
	if (getenv("FT_SHOW")) {
		sequence_print(&sequence);
		fflush(stdout);
	}
	model_run(&sequence);
	return 0;
}
