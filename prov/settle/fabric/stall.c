/* SPDX-License-Identifier: BSD-2-Clause */
/* The stall report: one line for each peer that sends have waited long for. */
#include "fabric/stall.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "base/settings.h"

#define MOST_LINES 8

struct stall {
	const struct settle_op *oldest;
	size_t count;
};

static void say(const struct settle_ep_status *status,
		struct settle_av_table *av, const struct stall *stall,
		uint64_t now)
{
	const struct settle_op *op = stall->oldest;
	struct settle_name name = status->peer_name;
	union settle_sockaddr address;
	char text[SETTLE_NAME_TEXT];

	if (av && settle_av_table_lookup(av, op->addr, &address))
		settle_name_from(&name, &address);
	settle_say("stall: pid=%d endpoint=%u peer=%s waiting=%zu oldest=%s "
		   "size=%" PRIu64 " tag=0x%" PRIx64 " age=%.1fs",
		   getpid(), status->serial, settle_name_text(&name, text),
		   stall->count, settle_kind_name(op->kind), settle_op_size(op),
		   op->tag,
		   (double)(now - settle_stamp_time(op->stamp, now)) / 1000);
}

static uint64_t stall_time(const struct settle_op *op, uint64_t now)
{
	return op ? settle_after(settle_stamp_time(op->stamp, now),
				 settle_settings()->stall_report) :
		    SETTLE_NEVER;
}

uint64_t settle_stall_report(const struct settle_ep *ep, uint64_t now)
{
	const struct settle_ep_status *status = &ep->status;
	struct settle_av_table *av = status->names ? &ep->av->table : NULL;
	struct stall stalls[MOST_LINES] = { 0 };
	struct settle_op *op = status->sends->stamped.first;
	size_t others = 0;

	if (settle_settings()->stall_report == SETTLE_NEVER)
		return SETTLE_NEVER;
	while (op && op->state & SETTLE_OP_REPORTED)
		op = op->next;
	for (; op && stall_time(op, now) <= now; op = op->next) {
		int i = 0;

		while (i < MOST_LINES && stalls[i].oldest && av &&
		       stalls[i].oldest->addr != op->addr)
			i++;
		op->state |= SETTLE_OP_REPORTED;
		if (i == MOST_LINES)
			others++;
		else if (!stalls[i].count++)
			stalls[i].oldest = op;
	}
	for (int i = 0; i < MOST_LINES && stalls[i].oldest; i++)
		say(status, av, &stalls[i], now);
	if (others)
		settle_say("stall: %zu more wait for other peers; see "
			   "fi_settle pending %d",
			   others, getpid());
	return stall_time(op, now);
}
