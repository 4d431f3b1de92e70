/* SPDX-License-Identifier: BSD-2-Clause */
#include "tap/relay.h"

#include <rdma/fi_errno.h>

static struct settle_core_entry *relay_at(struct settle_relay *relay,
					  uint64_t position)
{
	return &relay->entries[position & (relay->capacity - 1)];
}

bool settle_relay_reserve(struct settle_relay *relay, size_t count)
{
	struct settle_relay old = *relay;
	size_t capacity = old.capacity ? old.capacity : SETTLE_RELAY_BATCH;

	if (old.written - old.read + count <= old.capacity)
		return true;
	while (capacity < old.written - old.read + count)
		capacity *= 2;
	relay->entries = malloc(capacity * sizeof(*relay->entries));
	if (!relay->entries) {
		relay->entries = old.entries;
		return false;
	}
	relay->capacity = capacity;
	for (uint64_t i = old.read; i != old.written; i++)
		*relay_at(relay, i) = *relay_at(&old, i);
	free(old.entries);
	return true;
}

void settle_relay_push(struct settle_relay *relay,
		       const struct settle_core_entry *entry)
{
	*relay_at(relay, relay->written++) = *entry;
	if (!entry->err)
		relay->last_success = relay->written;
}

ssize_t settle_relay_read(struct settle_relay *relay,
			  struct fi_cq_data_entry *entries, size_t count)
{
	size_t done = 0;

	while (done < count && !settle_relay_empty(relay) &&
	       !relay_at(relay, relay->read)->err)
		entries[done++] = relay_at(relay, relay->read++)->entry;
	if (done)
		return (ssize_t)done;
	return settle_relay_empty(relay) ? -FI_EAGAIN : -FI_EAVAIL;
}

const struct settle_core_entry *
settle_relay_read_error(struct settle_relay *relay)
{
	if (settle_relay_empty(relay) || !relay_at(relay, relay->read)->err)
		return NULL;
	return relay_at(relay, relay->read++);
}
