/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>

/* A failed check ends in _exit, at which libFuzzer would save no input. */
_Noreturn void __wrap__exit(int status)
{
	printf("exit status %d\n", status);
	fflush(stdout);
	abort();
}
