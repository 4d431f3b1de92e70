/* SPDX-License-Identifier: BSD-2-Clause */
/* The core provider's completions and our own, in order on their way to rxm. */
#ifndef SETTLE_TAP_RELAY_H
#define SETTLE_TAP_RELAY_H

#include "base/util.h"

#include <rdma/fi_eq.h>

/* Once it has any room, it has room for this many. */
#define SETTLE_RELAY_BATCH 32

struct settle_core_entry {
	struct fi_cq_data_entry entry;
	int err;
	int prov_errno;
};

struct settle_relay {
	struct settle_core_entry *entries;
	size_t capacity;
	uint64_t written;
	uint64_t read;
	uint64_t last_success;
};

static inline bool settle_relay_empty(const struct settle_relay *relay)
{
	return relay->read == relay->written;
}

/* Makes room for `count` more pushes. */
bool settle_relay_reserve(struct settle_relay *relay, size_t count);
void settle_relay_push(struct settle_relay *relay,
		       const struct settle_core_entry *entry);

/* As fi_cq_read. */
ssize_t settle_relay_read(struct settle_relay *relay,
			  struct fi_cq_data_entry *entries, size_t count);
/* NULL unless the next entry is an error. Valid until the next reserve. */
const struct settle_core_entry *
settle_relay_read_error(struct settle_relay *relay);

#endif
