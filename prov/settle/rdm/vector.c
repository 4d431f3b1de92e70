/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/vector.h"

static void append(struct settle_vector *vector, char *base, size_t len,
		   void *desc)
{
	vector->iov[vector->count] = (struct iovec){ base, len };
	vector->desc[vector->count++] = desc;
	vector->len += len;
}

void settle_vector_init(struct settle_vector *vector, const struct iovec *iov,
			void *const *desc, size_t count, size_t most)
{
	vector->count = vector->len = 0;
	for (size_t i = 0; i < count; i++) {
		size_t len = settle_min(iov[i].iov_len, most - vector->len);

		if (len)
			append(vector, iov[i].iov_base, len,
			       desc ? desc[i] : NULL);
	}
}

void settle_vector_slice(const struct settle_vector *vector,
			 const struct settle_key *keys, size_t offset,
			 size_t len, struct settle_vector *slice)
{
	slice->count = slice->len = 0;
	for (size_t i = 0; i < vector->count && slice->len < len; i++) {
		const struct iovec *iov = &vector->iov[i];

		if (offset < iov->iov_len)
			append(slice, (char *)iov->iov_base + offset,
			       settle_min(iov->iov_len - offset,
					  len - slice->len),
			       keys ? keys[i].desc : NULL);
		offset -= settle_min(offset, iov->iov_len);
	}
}

static inline void copy(const struct iovec *iov, size_t count, size_t offset,
			char *flat, size_t len, bool gather)
{
	for (; count && len; iov++, count--) {
		size_t part;
		char *piece;

		if (offset >= iov->iov_len) {
			offset -= iov->iov_len;
			continue;
		}
		piece = (char *)iov->iov_base + offset;
		part = settle_min(iov->iov_len - offset, len);
		memcpy(gather ? flat : piece, gather ? piece : flat, part);
		flat += part;
		len -= part;
		offset = 0;
	}
}

void settle_gather(void *to, const struct iovec *iov, size_t count,
		   size_t offset, size_t len)
{
	copy(iov, count, offset, to, len, true);
}

void settle_scatter(const struct iovec *iov, size_t count, size_t offset,
		    const void *from, size_t len)
{
	copy(iov, count, offset, (char *)from, len, false);
}

int settle_vector_open_keys(const struct settle_vector *vector,
			    struct settle_keys *all, uint64_t access,
			    struct settle_key *keys)
{
	for (size_t i = 0; i < vector->count; i++) {
		int ret = settle_key_open(all, &vector->iov[i], vector->desc[i],
					  access, &keys[i]);

		if (ret) {
			while (i--)
				settle_key_close(all, &keys[i], false);
			return ret;
		}
	}
	return 0;
}

void settle_vector_close_keys(const struct settle_vector *vector,
			      struct settle_keys *all, struct settle_key *keys,
			      bool revoke)
{
	for (size_t i = 0; i < vector->count; i++)
		settle_key_close(all, &keys[i], revoke);
}
