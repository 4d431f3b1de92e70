/* SPDX-License-Identifier: BSD-2-Clause */
#include "compat/compat.h"

#include <dlfcn.h>
#include <sys/uio.h>
#include <unistd.h>

size_t settle_compat_err_size(uint32_t api_version)
{
	if (FI_VERSION_LT(api_version, FI_VERSION(1, 5)))
		return offsetof(struct settle_err_entry, err_data_size);
	if (FI_VERSION_LT(api_version, FI_VERSION(1, 20)))
		return offsetof(struct settle_err_entry, src_addr);
	return offsetof(struct settle_err_entry, reserved);
}

int settle_compat_getinfo(uint32_t version, const char *node,
			  const char *service, uint64_t flags,
			  const struct fi_info *hints, struct fi_info **info)
{
	__typeof__(fi_getinfo) *newest = dlsym(RTLD_DEFAULT, "fi_getinfo");

	if (!newest)
		newest = fi_getinfo;
	return newest(version, node, service, flags, hints, info);
}

/* Through the kernel, so that a word that is no pointer gives an error. */
static bool read_safely(void *to, void *from, size_t size)
{
	struct iovec local = { .iov_base = to, .iov_len = size };
	struct iovec remote = { .iov_base = from, .iov_len = size };

	return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) ==
	       (ssize_t)size;
}

/*
 * The pointer's offset depends on how libfabric was built, so try each word.
 * Only the core fabric has both the right class and our context.
 */
struct fid_fabric *settle_compat_find_core(struct fid_fabric *rxm,
					   const void *context)
{
	enum {
		WORDS_TO_TRY = 32
	};
	void **words = (void **)(rxm + 1);
	void *candidate;
	struct fid fid;

	for (int i = 0; i < WORDS_TO_TRY; i++) {
		if (!read_safely(&candidate, words + i, sizeof(candidate)))
			break;
		if (candidate != rxm &&
		    read_safely(&fid, candidate, sizeof(fid)) &&
		    fid.fclass == FI_CLASS_FABRIC && fid.context == context)
			return candidate;
	}
	return NULL;
}

/* The start of a receive buffer of rxm 1.17. Its packet follows. */
struct rxm_1_17_buffer {
	void *before[11];
	void *matched_receive;
	void *between[16];
	void *payload;
};

enum settle_rxm_holding
settle_compat_rxm_holding(const struct settle_quirks *quirks,
			  const void *context, size_t packet_offset)
{
	const struct rxm_1_17_buffer *buffer = context;
	const char *own_payload = (const char *)context + packet_offset +
				  sizeof(struct settle_rxm_header);

	if (!quirks->matches_early)
		return SETTLE_RXM_HOLDS_NOTHING;
	if (!quirks->buffers_known || packet_offset != sizeof(*buffer))
		return SETTLE_RXM_HOLDS_UNKNOWN;
	if (buffer->matched_receive)
		return SETTLE_RXM_HOLDS_RECEIVE;
	return buffer->payload == own_payload ? SETTLE_RXM_HOLDS_NOTHING :
						SETTLE_RXM_HOLDS_COPY;
}
