/* SPDX-License-Identifier: BSD-2-Clause */
#include "status/publish.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/settings.h"
#include "status/shared.h"

void settle_status_publish(struct settle_ep_status *status)
{
	static uint32_t opened;
	struct settle_status_header *header = settle_status_lock();

	status->serial = ++opened;
	status->next = header->endpoints;
	if (status->next)
		status->next->prev = status;
	header->endpoints = status;
	settle_status_unlock();
}

static void unlink_locked(struct settle_status_header *header,
			  struct settle_ep_status *status,
			  const struct settle_counts *counts)
{
	if (status->next)
		status->next->prev = status->prev;
	if (status->prev)
		status->prev->next = status->next;
	/* A child's header never had the endpoints that it inherited. */
	if (!header || (!status->prev && header->endpoints != status))
		return;
	if (!status->prev)
		header->endpoints = status->next;
	header->closed_posted += counts->posted;
	header->closed_completed += counts->completed;
	header->closed_failed += counts->failed;
	header->closed_canceled += counts->canceled;
	header->closed_peers_lost += settle_peek(&status->peers_lost);
	header->closed_breaks += settle_peek(&status->breaks);
	header->closed_resumes += settle_peek(&status->resumes);
}

void settle_status_retire(struct settle_ep_status *status,
			  const struct settle_counts *counts)
{
	char breaks[48] = "";

	unlink_locked(settle_status_lock(), status, counts);
	settle_status_unlock();
	if (!settle_settings()->summary)
		return;
	if (settle_peek(&status->breaks))
		snprintf(breaks, sizeof(breaks), " breaks=%u resumes=%u",
			 settle_peek(&status->breaks),
			 settle_peek(&status->resumes));
	settle_say("endpoint=%u type=%s posted=%" PRIu64 " completed=%" PRIu64
		   " failed=%" PRIu64 " canceled=%" PRIu64 "%s",
		   status->serial, settle_type_name(status->type),
		   counts->posted, counts->completed, counts->failed,
		   counts->canceled, breaks);
}
