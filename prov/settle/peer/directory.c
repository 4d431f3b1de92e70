/* SPDX-License-Identifier: BSD-2-Clause */
#include "peer/directory.h"

#include <rdma/fi_errno.h>

#include "base/shared.h"

struct settle_listing {
	struct settle_table_link link;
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

		if (settle_name_equal(&directory->names->by_addr[listing->addr],
				      name))
			return listing;
	}
	return NULL;
}

static void remove_locked(struct settle_directory *directory,
			  const struct settle_name *name)
{
	struct settle_listing *listing =
		name->family ? find_locked(directory, name) : NULL;

	if (!listing)
		return;
	settle_table_remove(&directory->by_name, &listing->link);
	directory->names->by_addr[listing->addr].family = 0;
	free(listing);
}

static bool make_room_locked(struct settle_names *names, fi_addr_t addr)
{
	struct settle_names old = *names;
	size_t capacity = old.capacity ? old.capacity : 16;
	struct settle_name *grown;

	if (addr < old.capacity)
		return true;
	while (capacity <= addr)
		capacity *= 2;
	grown = settle_shared_alloc(capacity * sizeof(*grown));
	if (!grown)
		return false;
	if (old.capacity)
		memcpy(grown, old.by_addr, old.capacity * sizeof(*grown));
	*names = (struct settle_names){ grown, capacity };
	settle_shared_free(old.by_addr, old.capacity * sizeof(*grown));
	return true;
}

int settle_directory_init(struct settle_directory *directory)
{
	directory->names = settle_shared_alloc(sizeof(*directory->names));
	return directory->names ? 0 : -FI_ENOMEM;
}

int settle_directory_set(struct settle_directory *directory, fi_addr_t addr,
			 const struct settle_name *name)
{
	struct settle_listing *listing = malloc(sizeof(*listing));
	bool room;

	if (!listing)
		return -FI_ENOMEM;
	settle_lock(&directory->lock);
	room = addr < UINT32_MAX && make_room_locked(directory->names, addr);
	if (room) {
		remove_locked(directory, name);
		remove_locked(directory, &directory->names->by_addr[addr]);
		listing->addr = (uint32_t)addr;
		directory->names->by_addr[addr] = *name;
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
	found = addr < directory->names->capacity &&
		directory->names->by_addr[addr].family;
	if (found)
		*name = directory->names->by_addr[addr];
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

size_t settle_directory_size(struct settle_directory *directory)
{
	size_t size;

	if (!directory)
		return 0;
	settle_lock(&directory->lock);
	size = directory->by_name.count;
	settle_unlock(&directory->lock);
	return size;
}

void settle_directory_destroy(struct settle_directory *directory)
{
	struct settle_names *names = directory->names;

	if (!names)
		return;
	for (size_t i = 0; i < names->capacity; i++)
		remove_locked(directory, &names->by_addr[i]);
	settle_shared_free(names->by_addr,
			   names->capacity * sizeof(*names->by_addr));
	settle_shared_free(names, sizeof(*names));
	settle_table_destroy(&directory->by_name);
}
