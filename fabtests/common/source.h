/* SPDX-License-Identifier: BSD-2-Clause */
/* The memory of a rendezvous send, registered in each of the possible ways. */
#ifndef FT_SOURCE_H
#define FT_SOURCE_H

#include "stuck.h"

#define SOURCE_SIZE (256 << 10)
#define OLD_BYTE 0x11
#define NEW_BYTE 0xee

enum memory {
	OWN_REGISTRATION, /* FI_MR_LOCAL */
	UNREGISTERED,	  /* rxm registers it */
	ALSO_REGISTERED,  /* both do, and may share an entry of the MR cache */
};

struct ft_node *open_node(enum memory memory);
/* Filled with OLD_BYTE. */
struct ft_buf *open_source(struct ft_node *node, enum memory memory);

#endif
