/* SPDX-License-Identifier: BSD-2-Clause */
/* Which implementation this process runs, and the limits of rxm's protocols. */
#ifndef INTEROP_SIDE_H
#define INTEROP_SIDE_H

#include "fabtest.h"

/*
 * Before the first libfabric call: this process is to run stock rxm or, if
 * INTEROP_PEER_PLUGINS names a directory, the layer from there.
 */
void side_become_peer(void);
/* Fails unless the endpoint comes from the library that was meant. */
struct ft_ep *side_ep_open(struct ft_node *node);

size_t eager_limit(void);
size_t segment_limit(void);

#endif
