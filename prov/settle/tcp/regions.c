/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/regions.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/log.h"

bool settle_regions_resolve_locked(struct settle_keys *keys,
				   const struct fi_rma_iov *regions,
				   size_t count, uint64_t access,
				   struct settle_vector *memory)
{
	struct iovec iov[SETTLE_IOV_LIMIT];

	for (size_t i = 0; i < count; i++) {
		iov[i].iov_len = regions[i].len;
		iov[i].iov_base = settle_region_resolve_locked(
			keys, regions[i].key, regions[i].addr, regions[i].len,
			access);
		if (iov[i].iov_len && !iov[i].iov_base)
			return false;
	}
	settle_vector_init(memory, iov, NULL, count, SIZE_MAX);
	return true;
}

/* What follows a write may announce it, so none of that is delivered. */
void settle_regions_refuse(struct settle_tcp_conn *conn)
{
	char name[SETTLE_NAME_TEXT];

	SETTLE_WARN(EP_DATA,
		    "closing the connection to %s: its RMA names memory that "
		    "is not registered for that\n",
		    settle_name_text(&conn->base.peer->name, name));
	conn->base.broke_protocol = true;
	settle_conn_cut(&conn->base);
}

/* Stock has no way to do it on other processors either. */
void settle_regions_commit(const struct settle_vector *memory settle_unused)
{
#ifdef __SSE2__
	for (size_t i = 0; i < memory->count; i++) {
		const char *start = memory->iov[i].iov_base;
		size_t len = memory->iov[i].iov_len;

		for (size_t at = 0; at < len; at += SETTLE_CACHE_LINE)
			_mm_clflush(start + at);
		_mm_clflush(start + len - 1);
	}
	_mm_mfence();
#endif
}
