/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <sys/mman.h>

#include "fabtest.h"

struct ft_node *ft_source_node(enum ft_memory memory)
{
	struct ft_config config = ft_cancel_config();

	config.no_mr_local = memory != FT_OWN_REGISTRATION;
	return ft_node_open(&config);
}

struct ft_buf *ft_source_buf(struct ft_node *node, enum ft_memory memory)
{
	struct ft_buf *buf = ft_buf_open(node, FT_SOURCE_SIZE);
	char *fresh;

	if (memory == FT_UNREGISTERED) {
		/* New pages, which no cached registration covers. */
		fresh = mmap(NULL, FT_SOURCE_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		FT_CHECK(fresh != MAP_FAILED);
		FT_CLOSE(buf->mr);
		FT_OK(munmap(buf->data, FT_SOURCE_SIZE));
		buf->data = fresh;
	}
	memset(buf->data, FT_OLD_BYTE, FT_SOURCE_SIZE);
	return buf;
}
