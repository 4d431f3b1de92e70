/* SPDX-License-Identifier: BSD-2-Clause */
/* A transfer's own copy of a scatter-gather list. */
#ifndef SETTLE_RDM_VECTOR_H
#define SETTLE_RDM_VECTOR_H

#include "rdm/keys.h"

#include <sys/uio.h>

#define SETTLE_IOV_LIMIT 4

struct settle_vector {
	struct iovec iov[SETTLE_IOV_LIMIT];
	void *desc[SETTLE_IOV_LIMIT];
	size_t count;
	size_t len;
};

/* The first `most` bytes, without empty buffers. `desc` may be NULL. */
void settle_vector_init(struct settle_vector *vector, const struct iovec *iov,
			void *const *desc, size_t count, size_t most);
/* Up to `len` bytes from `offset`, with the descriptors of any keys. */
void settle_vector_slice(const struct settle_vector *vector,
			 const struct settle_key *keys, size_t offset,
			 size_t len, struct settle_vector *slice);

/* These stop at the end of the buffers. */
void settle_gather(void *to, const struct iovec *iov, size_t count,
		   size_t offset, size_t len);
void settle_scatter(const struct iovec *iov, size_t count, size_t offset,
		    const void *from, size_t len);

/* One key for each buffer. After a failure, none is open. */
int settle_vector_open_keys(const struct settle_vector *vector,
			    struct settle_keys *all, uint64_t access,
			    struct settle_key *keys);
void settle_vector_close_keys(const struct settle_vector *vector,
			      struct settle_keys *all, struct settle_key *keys,
			      bool revoke);

#endif
