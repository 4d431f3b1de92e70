/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The other tests rest on the ledger: show that it catches each kind of fault.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fabtest.h"

#define FLAGS (FI_TAGGED | FI_RECV)
#define TAG 7

enum fault {
	NONE,
	MISSING,
	DOUBLE,
	UNKNOWN,
	BAD_FLAGS,
	BAD_TAG,
	REORDERED,
	FAULTS
};

static void cancel_two(enum fault fault)
{
	struct fi_cq_err_entry entry = { .err = FI_ECANCELED,
					 .flags = FLAGS,
					 .tag = TAG };
	struct ft_ledger ledger;
	struct ft_op *ops;

	ft_ledger_init(&ledger);
	ops = ft_expect(&ledger, FLAGS, TAG);
	ft_expect(&ledger, FLAGS, TAG);
	entry.op_context = &ops[fault == REORDERED];
	ft_ledger_record(&ledger, &entry, FI_CQ_FORMAT_TAGGED);
	if (fault == DOUBLE)
		ft_ledger_record(&ledger, &entry, FI_CQ_FORMAT_TAGGED);

	entry.op_context = &ops[fault != REORDERED];
	if (fault == UNKNOWN)
		entry.op_context = &ledger;
	if (fault == BAD_FLAGS)
		entry.flags = FI_TAGGED | FI_SEND;
	if (fault == BAD_TAG)
		entry.tag++;
	if (fault != MISSING)
		ft_ledger_record(&ledger, &entry, FI_CQ_FORMAT_TAGGED);
	ft_ledger_verify(&ledger);
	ft_ledger_verify_order(&ledger);
}

static void faults(void)
{
	for (enum fault fault = NONE; fault < FAULTS; fault++) {
		pid_t child = ft_fork();
		int status;

		if (!child) {
			printf("planted fault %d: ", fault);
			cancel_two(fault);
			puts("nothing found");
			_exit(0);
		}
		status = ft_reap(child);
		FT_CHECK(WIFEXITED(status));
		FT_EQ(WEXITSTATUS(status), fault == NONE ? 0 : EXIT_FAILURE);
	}
}

int main(int argc, char **argv)
{
	const struct ft_case test = { .name = "faults", .run = faults };

	return ft_main(argc, argv, &test, 1);
}
