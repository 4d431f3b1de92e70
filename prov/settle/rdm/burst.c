/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/burst.h"

/* Another thread may be asleep, and the only one that polls. */
void settle_burst_begin(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;

	conn->burst.held = 1;
	settle_list_append(&rdm->holding, &conn->burst.link);
	settle_progress_of(&rdm->ep.member)->holds_sends = true;
	for (int i = 0; i < SETTLE_EP_POLLABLES; i++) {
		if (rdm->ep.pollables[i])
			settle_waiter_wake(&rdm->ep.pollables[i]->waiter);
	}
}
