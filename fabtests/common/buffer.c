/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <sys/mman.h>

#include "fabtest.h"

struct ft_buf *ft_buf_open(struct ft_node *node, size_t size)
{
	const uint64_t access = FI_SEND | FI_RECV | FI_READ | FI_WRITE |
				FI_REMOTE_READ | FI_REMOTE_WRITE;
	static _Atomic uint64_t last_key = 1000;
	struct ft_buf *buf = calloc(1, sizeof(*buf));

	FT_CHECK(buf);
	buf->size = size;
	buf->data = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FT_CHECK(buf->data != MAP_FAILED);
	FT_OK(fi_mr_reg(node->domain, buf->data, size, access, 0, ++last_key, 0,
			&buf->mr, NULL));
	if (!node->config.no_mr_local)
		buf->desc = fi_mr_desc(buf->mr);
	buf->remote.key = fi_mr_key(buf->mr);
	if (node->info->domain_attr->mr_mode & FI_MR_VIRT_ADDR)
		buf->remote.addr = (uintptr_t)buf->data;
	buf->next = node->bufs;
	node->bufs = buf;
	return buf;
}

void ft_buf_free(struct ft_buf *buf)
{
	FT_CLOSE(buf->mr);
	FT_OK(munmap(buf->data, buf->size));
	free(buf);
}

static unsigned char pattern(size_t offset, unsigned int seed)
{
	return (seed >> (offset % 4 * 8)) + offset * 7 + (offset >> 8) + 1;
}

void ft_fill(void *data, size_t size, unsigned int seed)
{
	unsigned char *bytes = data;

	for (size_t i = 0; i < size; i++)
		bytes[i] = pattern(i, seed);
}

bool ft_is_filled(const void *data, size_t size, unsigned int seed)
{
	const unsigned char *bytes = data;

	for (size_t i = 0; i < size; i++)
		if (bytes[i] != pattern(i, seed))
			return false;
	return true;
}

bool ft_is_zero(const char *data, size_t size)
{
	while (size && !data[size - 1])
		size--;
	return !size;
}
