/* SPDX-License-Identifier: BSD-2-Clause */
#include "peer/directory.h"

#include <rdma/fi_errno.h>

struct settle_listing {
	struct settle_table_link link;
	struct settle_name name;
	uint32_t addr;
};

static struct settle_listing *find_locked(struct settle_directory *directory,
					  const struct settle_name *name)
{
	struct settle_table_link *link =
		settle_table_find(&directory->by_name, settle_name_hash(name));

	for (; link; link = settle_table_next(link)) {
		struct settle_listing *listing =
			settle_container(link, struct settle_listing, link);

		if (settle_name_equal(&listing->name, name))
			return listing;
	}
	return NULL;
}

static void remove_locked(struct settle_directory *directory,
			  struct settle_listing *listing)
{
	if (!listing)
		return;
	settle_table_remove(&directory->by_name, &listing->link);
	directory->by_addr[listing->addr] = NULL;
	free(listing);
}

int settle_directory_set(struct settle_directory *directory, fi_addr_t addr,
			 const struct settle_name *name)
{
	struct settle_listing *listing = malloc(sizeof(*listing));
	bool room;

	if (!listing)
		return -FI_ENOMEM;
	settle_lock(&directory->lock);
	room = addr < UINT32_MAX &&
	       settle_grow_array(&directory->by_addr, &directory->capacity,
				 addr, sizeof(struct settle_listing *));
	if (room) {
		remove_locked(directory, find_locked(directory, name));
		remove_locked(directory, directory->by_addr[addr]);
		listing->name = *name;
		listing->addr = (uint32_t)addr;
		directory->by_addr[addr] = listing;
		settle_table_insert(&directory->by_name, &listing->link,
				    settle_name_hash(name));
	} else {
		free(listing);
	}
	settle_unlock(&directory->lock);
	return room ? 0 : -FI_ENOMEM;
}

bool settle_directory_name(struct settle_directory *directory, fi_addr_t addr,
			   struct settle_name *name)
{
	bool found;

	if (!directory)
		return false;
	settle_lock(&directory->lock);
	found = addr < directory->capacity && directory->by_addr[addr];
	if (found)
		*name = directory->by_addr[addr]->name;
	settle_unlock(&directory->lock);
	return found;
}

fi_addr_t settle_directory_addr(struct settle_directory *directory,
				const struct settle_name *name)
{
	struct settle_listing *listing;
	fi_addr_t addr;

	if (!directory)
		return FI_ADDR_NOTAVAIL;
	settle_lock(&directory->lock);
	listing = find_locked(directory, name);
	addr = listing ? listing->addr : FI_ADDR_NOTAVAIL;
	settle_unlock(&directory->lock);
	return addr;
}

void settle_directory_destroy(struct settle_directory *directory)
{
	for (size_t i = 0; i < directory->capacity; i++)
		free(directory->by_addr[i]);
	free(directory->by_addr);
	settle_table_destroy(&directory->by_name);
}
