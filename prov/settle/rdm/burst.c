/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/burst.h"

/* Another thread may be asleep, and the only one that polls. */
void settle_burst_begin(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;
	struct settle_progress *progress = settle_progress_of(&rdm->ep.member);
	struct settle_pollable *pollable;

	conn->burst.held = 1;
	settle_list_append(&rdm->holding, &conn->burst.link);
	progress->holds_sends = true;
	settle_list_for_each(&progress->pollables, struct settle_pollable,
			     pollable, member.link)
		settle_waiter_wake(&pollable->waiter);
}
