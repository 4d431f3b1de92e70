/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * With or without the layer, tcp 1.17 leaks its record of an accepted socket
 * if the listener closes before the request has been read. A suppression by
 * name would have to cover all of a stripped libfabric, and so hide what the
 * layer makes it leak. This one goes by the record's size.
 */
#include <rdma/fabric.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

#define ACCEPTED_SOCKET_RECORD 336

/* The sanitizer calls this after each allocation. */
void __sanitizer_malloc_hook(const void *block, size_t size);

void __sanitizer_malloc_hook(const void *block, size_t size)
{
	if (size == ACCEPTED_SOCKET_RECORD &&
	    FI_VERSION_LT(fi_version(), FI_VERSION(1, 18)))
		__lsan_ignore_object(block);
}
#endif
