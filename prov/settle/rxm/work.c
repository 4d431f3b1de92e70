/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/work.h"

#include <unistd.h>
#include <sys/mman.h>

#include "base/log.h"

#define MOST_SLAB_BITS 5
#define SLAB_BYTES ((size_t)1 << 20)

void settle_works_init(struct settle_works *works, struct settle_keys *keys,
		       size_t packet_size)
{
	works->keys = keys;
	works->packet_size = (packet_size + SETTLE_CACHE_LINE - 1) &
			     ~(size_t)(SETTLE_CACHE_LINE - 1);
	works->slab_bits = MOST_SLAB_BITS;
	while (works->slab_bits &&
	       works->packet_size << works->slab_bits > SLAB_BYTES)
		works->slab_bits--;
	settle_list_init(&works->free);
}

static void free_slab(struct settle_work_slab *slab)
{
	if (slab->mr)
		fi_close(&slab->mr->fid);
	free(slab->packets);
	free(slab);
}

void settle_works_destroy(struct settle_works *works)
{
	for (size_t i = 0; i < works->slab_count; i++)
		free_slab(works->slabs[i]);
	free(works->slabs);
}

static int register_slab(struct settle_works *works,
			 struct settle_work_slab *slab, size_t size)
{
	static atomic_bool said;
	struct fid_mr *mr;
	int ret = settle_keys_register(works->keys, slab->packets, size,
				       FI_SEND | FI_RECV | FI_READ | FI_WRITE,
				       &mr);

	if (!ret)
		slab->mr = mr;
	else if (!atomic_exchange(&said, true))
		settle_say(
			"cannot register packet buffers (%s); check ulimit -l",
			fi_strerror(-ret));
	return ret;
}

/* Whole pages, since fork-safe verbs keeps registered ones from a child. */
static struct settle_work_slab *new_slab(struct settle_works *works,
					 size_t count)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t size = (count * works->packet_size + page - 1) / page * page;
	struct settle_work_slab *slab =
		calloc(1, sizeof(*slab) + count * sizeof(*slab->works));

	if (!slab)
		return NULL;
	slab->packets = aligned_alloc(page, size);
	/* Most of a buffer that is not pinned is never touched. */
	if (slab->packets && !works->keys->local)
		madvise(slab->packets, size, MADV_NOHUGEPAGE);
	if (slab->packets &&
	    (!works->keys->local || !register_slab(works, slab, size)))
		return slab;
	free_slab(slab);
	return NULL;
}

bool settle_works_grow(struct settle_works *works)
{
	size_t count = (size_t)1 << works->slab_bits;
	size_t first = settle_works_size(works);
	struct settle_work_slab *slab;

	if ((first + count) << SETTLE_WORK_INDEX_SHIFT >
		    SETTLE_WORK_GENERATION ||
	    !settle_grow_array(&works->slabs, &works->slab_capacity,
			       works->slab_count,
			       sizeof(struct settle_work_slab *)))
		return false;
	slab = new_slab(works, count);
	if (!slab)
		return false;
	works->slabs[works->slab_count++] = slab;
	for (size_t i = count; i--;) {
		struct settle_work *work = &slab->works[i];

		work->wr_id = (first + i) << SETTLE_WORK_INDEX_SHIFT |
			      SETTLE_WORK_MARK;
		work->packet = (void *)(slab->packets + i * works->packet_size);
		work->desc = slab->mr ? fi_mr_desc(slab->mr) : NULL;
		settle_list_init(&work->task.link);
		settle_list_append(&works->free, &work->link);
	}
	return true;
}
