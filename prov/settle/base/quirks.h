/* SPDX-License-Identifier: BSD-2-Clause */
/* The providers that we layer over, and how they differ. */
#ifndef SETTLE_BASE_QUIRKS_H
#define SETTLE_BASE_QUIRKS_H

#include "base/util.h"

struct settle_quirks {
	/* The stack beneath us, as in fi_info. */
	const char *name;
	const char *core;
	bool rxm;
	bool verbs;

	/* Under FI_SELECTIVE_COMPLETION: */
	bool msg_calls_use_default_flags;
	bool receives_always_complete;
	uint64_t flags_that_complete_reads;

	/* FI_MULTI_RECV is honoured, on shared contexts and RDM endpoints. */
	bool multi_recv;
	/* Its release flag can overtake slices that are still being written. */
	bool multi_recv_releases_early;
	/*
	 * An atomic with FI_INJECT never completes, though it is always copied.
	 */
	bool injected_atomics_vanish;
	/* It crashes in the close of an endpoint that has no address vector. */
	bool close_needs_av;
	/* It follows a wild pointer to cancel a directed untagged receive. */
	bool directed_recv_cancel_crashes;
	/* Its rxm sends small tagged messages as tcp's own, with no header. */
	bool headerless_tagged;
	/* See base/socket.h. */
	bool frees_half_read_twice;
};

/* False for a core provider that is not on the allow-list. */
bool settle_quirks_init(struct settle_quirks *quirks, const char *core,
			bool rxm);

#endif
