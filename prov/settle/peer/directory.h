/* SPDX-License-Identifier: BSD-2-Clause */
/* An address vector's entries in both directions: libfabric offers only one. */
#ifndef SETTLE_PEER_DIRECTORY_H
#define SETTLE_PEER_DIRECTORY_H

#include "base/lock.h"
#include "base/name.h"
#include "base/table.h"

#include <rdma/fabric.h>

/* rxm's addresses are small indexes. */
struct settle_directory {
	struct settle_lock lock;
	struct settle_names *names;
	struct settle_table by_name;
};

int settle_directory_init(struct settle_directory *directory);

/* Replaces whatever had that address or that name. */
int settle_directory_set(struct settle_directory *directory, fi_addr_t addr,
			 const struct settle_name *name);
bool settle_directory_name(struct settle_directory *directory, fi_addr_t addr,
			   struct settle_name *name);
/* FI_ADDR_NOTAVAIL for an unknown name. */
fi_addr_t settle_directory_addr(struct settle_directory *directory,
				const struct settle_name *name);
size_t settle_directory_size(struct settle_directory *directory);
void settle_directory_destroy(struct settle_directory *directory);

#endif
