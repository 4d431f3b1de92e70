/* SPDX-License-Identifier: BSD-2-Clause */
/* Memory caps, and an account of more operations than the ledger holds. */
#ifndef FT_LIMITS_SUPPORT_H
#define FT_LIMITS_SUPPORT_H

#include "../benchmarks/lane.h"
#include "runner.h"

#define MIB ((size_t)1 << 20)

/* The cap is on address space: RLIMIT_DATA does not count shared memory. */
void allow_only(size_t more_bytes);
/* The same for a cap that suffices, which a sanitizer goes without. */
void expect_to_fit_in(size_t more_bytes);
void lift_cap(void);
/* Skips the case if the system's hard limit is lower. */
void allow_descriptors(size_t count);

/* Standard error goes to a file from the first call, until the second. */
void start_listening(void);
size_t lines_said_with(const char *text);
/* What fi_settle pending says of this process. */
void expect_tool_to_see(size_t endpoints, size_t pending);

/* The descriptor of the layer's memory file. */
int state_descriptor(void);

/* An operation's context is its byte of `ended`. */
struct account {
	char *ended;
	size_t room;
	size_t posted;
	size_t succeeded;
	size_t canceled;
	size_t failed;
};

struct account account_open(size_t room);
/* Returns the result of fi_trecv. A refused receive is not entered. */
ssize_t account_receive(struct account *account, const struct ft_lane *lane,
			fi_addr_t source, uint64_t tag);
/* Reads until -FI_EAGAIN. An unknown or repeated context fails at once. */
void account_collect(struct account *account, struct fid_cq *cq);
/* Every operation must have ended. */
void account_close(struct account *account);

#endif
