/* SPDX-License-Identifier: BSD-2-Clause */
/* Every form of send, receive and RMA call, described as data. */
#ifndef INTEROP_CALL_H
#define INTEROP_CALL_H

#include "fabtest.h"
#include "span.h"

enum verb {
	SEND,
	RECV,
	WRITE,
	READ
};
enum form {
	PLAIN,
	VECTOR,
	MESSAGE,
	INJECT
};

struct call {
	enum verb verb;
	enum form form;
	bool tagged;
	/* Forms other than MESSAGE heed only FI_REMOTE_CQ_DATA. */
	uint64_t flags;
	struct span span;
	void *desc;
	fi_addr_t addr;
	uint64_t tag;
	uint64_t ignore;
	uint64_t data;
	/* The start of a span of the same size; in pieces only with MESSAGE. */
	struct ft_remote remote;
	size_t remote_pieces;
	void *context;
};

ssize_t call_post(struct fid_ep *ep, const struct call *call);
/* Whether the buffer may be reused as soon as the call returns. */
bool call_injects(const struct call *call);
/* Of the call's own completion. */
uint64_t call_flags(const struct call *call);

#endif
