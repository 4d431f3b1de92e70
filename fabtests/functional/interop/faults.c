/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"
#include "faults.h"

#define V(major, minor) FI_VERSION(major, minor)

/*
 * An entry applies to a situation that has every bit of `when`. It excuses only
 * stock: the layer is held to the manual in every situation.
 */
static const struct fault {
	const char *name;
	unsigned int when;
	unsigned int fields;
	const char *core; /* NULL: both */
	uint32_t from;
	uint32_t fixed; /* 0: not yet */
	const char *stock;
	const char *manual;
} faults[] = {
	{ "truncated_rendezvous", RENDEZVOUS | TRUNCATED, F_FATAL, NULL, 0, 0,
	  "never finishes reading into a buffer that is too short",
	  "fi_cq(3): FI_ETRUNC, and olen says how much was discarded" },
	{ "truncated_in_place", TRUNCATED | EXPECTED, F_FATAL, "tcp", 0,
	  V(1, 18),
	  "tcp receives into the buffer itself, and breaks the connection",
	  "fi_cq(3): FI_ETRUNC, and olen says how much was discarded" },
	{ "truncated_len", TRUNCATED, F_LEN, NULL, 0, 0,
	  "len is the size of the message",
	  "fi_cq(3): len is what was placed in the buffer" },
	{ "truncated_segments", SEGMENTED | TRUNCATED, F_FATAL, NULL, 0, 0,
	  "each segment that does not fit ends the receive again, or crashes",
	  "fi_cq(3): FI_ETRUNC, and olen says how much was discarded" },
	{ "truncated_flags", TRUNCATED, F_FLAGS, NULL, V(2, 0), 0,
	  "the receive's FI_COMPLETION shows in the entry",
	  "fi_cq(3): that is not a completion flag" },
	{ "discarded_rendezvous", RENDEZVOUS | DISCARD, F_FATAL, NULL, 0, 0,
	  "the sender is not told, so its send never completes",
	  "fi_tagged(3): the message is discarded" },
	{ "discarded_segments", SEGMENTED | DISCARD, F_FATAL, NULL, 0, V(2, 0),
	  "only the first segment goes; the others match later receives",
	  "fi_tagged(3): the message is discarded" },
	{ "discard_entry", DISCARD, F_LEN | F_FLAGS | F_DATA | F_SOURCE, NULL,
	  0, 0, "no length, CQ data or source address",
	  "fi_tagged(3): a peek gives the length, flags, CQ data, tag and "
	  "source" },
	{ "discard_unasked", DISCARD | SILENT, F_PRESENT, NULL, 0, 0,
	  "reports a success without FI_COMPLETION",
	  "fi_endpoint(3): FI_SELECTIVE_COMPLETION hides it" },
	{ "claimed_segments", SEGMENTED | CLAIM, F_FATAL, NULL, 0, V(2, 0),
	  "only the first segment is claimed; the others match later receives",
	  "fi_tagged(3): only the paired FI_CLAIM retrieves a claimed "
	  "message" },
	{ "claim_flags", CLAIM, F_FLAGS, NULL, V(2, 0), 0,
	  "the receive's FI_CLAIM shows in the entry",
	  "fi_cq(3): only a buffered receive's completion has that flag" },
	{ "peek_source", PEEK, F_SOURCE, NULL, 0, 0, "no source address",
	  "fi_tagged(3): a peek gives the length, flags, CQ data, tag and "
	  "source" },
	{ "peek_data", PEEK | WITH_DATA, F_FLAGS, NULL, 0, V(2, 0),
	  "FI_REMOTE_CQ_DATA is not set",
	  "fi_tagged(3): a peek gives the length, flags, CQ data, tag and "
	  "source" },
	{ "cancel_uncounted", CANCEL, F_COUNTER, NULL, 0, 0,
	  "the error counter stays as it was",
	  "fi_cntr(3): an operation that fails increments it" },
	{ "cancel_keeps_buffer", CANCEL | MULTI, F_FLAGS, NULL, 0, V(2, 1),
	  "FI_MULTI_RECV is not set",
	  "fi_cq(3): that flag says that the buffer is released" },
	{ "cancel_directed", STAYS_POSTED | DIRECTED | UNTAGGED, F_FATAL, NULL,
	  V(2, 0), 0, "fi_cancel() of such a receive crashes",
	  "fi_endpoint(3): it ends with FI_ECANCELED" },
	{ "directed_multi", MULTI | DIRECTED, F_FATAL, NULL, 0, V(2, 0),
	  "a multi-receive buffer takes messages from any source",
	  "fi_msg(3): with FI_DIRECTED_RECV, src_addr selects the source" },
	{ "write_flags", REMOTE_WRITE, F_FLAGS, "tcp", 0, 0,
	  "FI_RMA is not set",
	  "fi_cq(3): it marks an RMA operation, and flags are set for all "
	  "relevant completions" },
	{ "sources_in_turn", SOURCES, F_FATAL, NULL, V(2, 0), 0,
	  "a wildcard takes from the first sender that has a match, not the "
	  "oldest message",
	  "fi_endpoint(3) orders only one sender's messages: either is right" },
	{ "multi_overtakes", AHEAD_OF_MULTI, F_FATAL, NULL, 0, V(2, 0),
	  "the rest of a multi-receive buffer moves ahead of older receives",
	  "fi_msg(3): buffers are consumed in the order that they were "
	  "posted" },
	{ "rivals", RIVALS, F_FATAL, NULL, V(2, 0), 0,
	  "it misreads which of a directed receive and a wildcard is older",
	  "fi_tagged(3): receives are matched in the order that they were "
	  "posted" },
	{ "release_hidden", RELEASE | SILENT, F_PRESENT, NULL, 0, V(2, 0),
	  "selective completion hides the release of the buffer",
	  "fi_msg(3): that entry is always generated" },
	{ "unexpected_flags", UNEXPECTED, F_FLAGS, NULL, V(2, 0), V(2, 1),
	  "FI_RECV, FI_MSG and FI_TAGGED are not set",
	  "fi_cq(3): flags are set for all relevant completions" },
};

static bool applies(const struct fault *fault)
{
	const char *doubted = getenv("INTEROP_WITHOUT_FAULT");

	if (doubted && !strcmp(doubted, fault->name))
		return false;
	return (!fault->core || ft_provider_has(fault->core)) &&
	       fi_version() >= fault->from &&
	       (!fault->fixed || fi_version() < fault->fixed);
}

bool stock_is_wrong(unsigned int situation, enum field field)
{
	for (size_t i = 0; i < FT_COUNT(faults); i++)
		if (faults[i].fields & field &&
		    !(faults[i].when & ~situation) && applies(&faults[i]))
			return true;
	return false;
}
