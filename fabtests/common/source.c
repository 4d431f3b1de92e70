/* SPDX-License-Identifier: BSD-2-Clause */
#include "source.h"

#include <string.h>
#include <sys/mman.h>

struct ft_node *open_node(enum memory memory)
{
	struct ft_config config = ft_cancel_config();

	config.no_mr_local = memory != OWN_REGISTRATION;
	return ft_node_open(&config);
}

struct ft_buf *open_source(struct ft_node *node, enum memory memory)
{
	struct ft_buf *buf = ft_buf_open(node, SOURCE_SIZE);
	char *fresh;

	if (memory == UNREGISTERED) {
		/* New pages, which no cached registration covers. */
		fresh = mmap(NULL, SOURCE_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		FT_CHECK(fresh != MAP_FAILED);
		FT_CLOSE(buf->mr);
		FT_OK(munmap(buf->data, SOURCE_SIZE));
		buf->data = fresh;
	}
	memset(buf->data, OLD_BYTE, SOURCE_SIZE);
	return buf;
}
