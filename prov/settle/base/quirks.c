/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/quirks.h"

#include <strings.h>

#include <rdma/fabric.h>

/*
 * These never dereference an operation's context, but for FI_CLAIM and
 * FI_DISCARD. One that needed FI_CONTEXT would follow a wr_id as a pointer.
 */
static const struct stack {
	const char *core;
	struct settle_quirks quirks;
} stacks[] = {
	{ "verbs",
	  { .name = "verbs",
	    .verbs = true,
	    .msg_calls_use_default_flags = true,
	    .receives_always_complete = true,
	    .flags_that_complete_reads =
		    FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE } },
	{ "tcp", { .name = "tcp", .msg_calls_use_default_flags = true } },
	{ "verbs",
	  { .name = "verbs;ofi_rxm",
	    .rxm = true,
	    .verbs = true,
	    .multi_recv = true,
	    .injected_atomics_vanish = true } },
	{ "tcp",
	  { .name = "tcp;ofi_rxm",
	    .rxm = true,
	    .multi_recv = true,
	    .injected_atomics_vanish = true } },
};

static void adjust_for_version(struct settle_quirks *quirks, uint32_t version)
{
	quirks->frees_half_read_twice =
		!quirks->verbs && FI_VERSION_LT(version, FI_VERSION(1, 18));
	quirks->headerless_tagged = quirks->frees_half_read_twice;
	if (quirks->rxm) {
		quirks->multi_recv_releases_early =
			FI_VERSION_LT(version, FI_VERSION(2, 0));
		quirks->close_needs_av =
			FI_VERSION_LT(version, FI_VERSION(1, 22));
		quirks->directed_recv_cancel_crashes =
			!quirks->multi_recv_releases_early;
	} else if (!quirks->verbs) {
		quirks->multi_recv = FI_VERSION_GE(version, FI_VERSION(1, 18));
	}
}

bool settle_quirks_init(struct settle_quirks *quirks, const char *core,
			bool rxm)
{
	for (size_t i = 0; i < settle_count_of(stacks); i++) {
		if (!strcasecmp(stacks[i].core, core) &&
		    stacks[i].quirks.rxm == rxm) {
			*quirks = stacks[i].quirks;
			quirks->core = stacks[i].core;
			adjust_for_version(quirks, fi_version());
			return true;
		}
	}
	return false;
}
