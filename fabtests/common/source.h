/* SPDX-License-Identifier: BSD-2-Clause */
/* The memory of a rendezvous send, registered in each of the possible ways. */
#ifndef FT_SOURCE_H
#define FT_SOURCE_H

#include "node.h"

#define FT_SOURCE_SIZE (256 << 10)
#define FT_OLD_BYTE 0x11
#define FT_NEW_BYTE 0xee

enum ft_memory {
	FT_OWN_REGISTRATION, /* FI_MR_LOCAL */
	FT_UNREGISTERED,     /* the layer registers it */
	FT_ALSO_REGISTERED,  /* both do, and the MR cache may join them */
};

struct ft_node *ft_source_node(enum ft_memory memory);
/* Filled with FT_OLD_BYTE. */
struct ft_buf *ft_source_buf(struct ft_node *node, enum ft_memory memory);

#endif
