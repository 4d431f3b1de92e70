/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * With or without the layer, tcp 1.17 leaks its record of an accepted socket
 * if the listener closes before the request has been read. A suppression by
 * name would have to cover all of a stripped libfabric, and so hide what the
 * layer makes it leak. This one knows the record by its contents, at exit.
 */
#include <rdma/fabric.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#include <stdatomic.h>
#include <stdbool.h>

#define RECORD_SIZE 336
#define RECORD_CLASS (0x7cb << 16)
#define AWAITING_REQUEST 2
/* A record that is pushed out of the list is reported as a leak. */
#define MOST_CANDIDATES (1 << 18)

/* How each of tcp's records of a connection in the making starts. */
struct record {
	struct fid fid;
	struct fid *owner;
	int state;
};

/* gcc has no header for these. */
int __sanitizer_get_ownership(const void *block);
size_t __sanitizer_get_allocated_size(const void *block);
void __sanitizer_malloc_hook(const void *block, size_t size);

/* Inverted, or the sanitizer would take them for references. */
static uintptr_t candidates[MOST_CANDIDATES];
static atomic_size_t candidate_count;

/* The sanitizer calls this after each allocation. */
void __sanitizer_malloc_hook(const void *block, size_t size)
{
	if (size == RECORD_SIZE)
		candidates[candidate_count++ % MOST_CANDIDATES] =
			~(uintptr_t)block;
}

static bool is_unread_request(const struct record *record)
{
	return __sanitizer_get_ownership(record) &&
	       __sanitizer_get_allocated_size(record) == RECORD_SIZE &&
	       record->fid.fclass == RECORD_CLASS &&
	       record->state == AWAITING_REQUEST;
}

/* Destructors run before the sanitizer looks for leaks. */
static __attribute__((destructor)) void excuse_unread_requests(void)
{
	if (FI_VERSION_GE(fi_version(), FI_VERSION(1, 18)))
		return;
	for (size_t i = 0; i < MOST_CANDIDATES && candidates[i]; i++) {
		if (is_unread_request((void *)~candidates[i]))
			__lsan_ignore_object((void *)~candidates[i]);
	}
}
#endif
