/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/shared.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/log.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

#define FIRST_SEGMENT ((size_t)1 << 20)
#define LARGEST_SEGMENT ((size_t)64 << 20)
/* Callers ask for few sizes: some structs, and arrays by powers of two. */
#define SIZES 48

struct free_block {
	struct free_block *next;
};

static struct {
	struct settle_lock lock;
	/* -1 if there is no file: the memory then works, but cannot be read. */
	int fd;
	size_t file_size;
	struct settle_board *board;
	char *unused;
	size_t unused_size;
	struct {
		size_t size;
		struct free_block *first;
	} freed[SIZES];
} arena = { .fd = -1 };

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

/* The parent may have added more since the fork. */
static uint64_t segments_inherited(void)
{
	uint64_t count = 0;

	for (size_t size = 0; size < arena.file_size; count++)
		size += arena.board->segments[count].size;
	return count;
}

/* A child must not write to its parent's operations, so it gets a copy. */
static void detach_in_child(void)
{
	struct settle_board *board = arena.board;
	uint64_t count;

	atomic_store(&arena.lock.state, SETTLE_UNLOCKED);
	if (!board || arena.fd < 0)
		return;
	count = segments_inherited();
	for (uint64_t i = count; i--;) {
		struct settle_segment segment = board->segments[i];
		void *address = (void *)(uintptr_t)segment.address;
		bool is_last = i + 1 == count;
		void *copy = mmap(NULL, segment.size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (copy != MAP_FAILED &&
		    pread(arena.fd, copy,
			  segment.size - (is_last ? arena.unused_size : 0),
			  (off_t)segment.offset) >= 0)
			mremap(copy, segment.size, segment.size,
			       MREMAP_MAYMOVE | MREMAP_FIXED, address);
		else
			munmap(address, segment.size);
	}
	close(arena.fd);
	memset(&arena, 0, sizeof(arena));
	arena.fd = -1;
}

static void watch_for_forks(void)
{
	pthread_atfork(NULL, NULL, detach_in_child);
}

/* Growing a file past the limit would raise a signal. */
static void open_file_locked(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct rlimit limit;

	pthread_once(&once, watch_for_forks);
	if (!getrlimit(RLIMIT_FSIZE, &limit) &&
	    limit.rlim_cur >= SETTLE_BOARD_SEGMENTS * LARGEST_SEGMENT / 8)
		arena.fd = memfd_create(SETTLE_BOARD_FILE, MFD_CLOEXEC);
	if (arena.fd >= 0)
		fchmod(arena.fd, S_IRUSR);
	else
		SETTLE_WARN(CORE,
			    "fi_settle cannot read this process: it has a "
			    "file size limit, or no descriptor to spare\n");
}

static char *map_locked(size_t size)
{
	void *memory = MAP_FAILED;

	if (arena.fd < 0)
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	else if (!ftruncate(arena.fd, (off_t)(arena.file_size + size)))
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      arena.fd, (off_t)arena.file_size);
	return memory == MAP_FAILED ? NULL : memory;
}

static void start_board_locked(void)
{
	size_t size = round_up(sizeof(*arena.board), SETTLE_CACHE_LINE);

	arena.board = (struct settle_board *)arena.unused;
	arena.unused += size;
	arena.unused_size -= size;
	arena.board->version = SETTLE_BOARD_VERSION;
	memcpy(arena.board->release, PACKAGE_VERSION, sizeof(PACKAGE_VERSION));
	memcpy(arena.board->magic, SETTLE_BOARD_MAGIC,
	       sizeof(arena.board->magic));
}

static bool add_segment_locked(size_t needed)
{
	size_t size =
		settle_min(arena.file_size + FIRST_SEGMENT, LARGEST_SEGMENT);
	char *memory;

	if (arena.board && arena.board->segment_count == SETTLE_BOARD_SEGMENTS)
		return false;
	if (!arena.board && arena.fd < 0)
		open_file_locked();
	needed = round_up(needed + sizeof(*arena.board) + SETTLE_CACHE_LINE,
			  page_size());
	if (size < needed)
		size = needed;
	memory = map_locked(size);
	if (!memory)
		return false;
	arena.unused = memory;
	arena.unused_size = size;
	if (!arena.board)
		start_board_locked();
	arena.board->segments[arena.board->segment_count++] =
		(struct settle_segment){ (uintptr_t)memory, arena.file_size,
					 size };
	arena.file_size += size;
	return true;
}

static struct free_block **freelist_locked(size_t size)
{
	for (int i = 0; i < SIZES; i++) {
		if (!arena.freed[i].size)
			arena.freed[i].size = size;
		if (arena.freed[i].size == size)
			return &arena.freed[i].first;
	}
	return NULL;
}

void *settle_shared_alloc(size_t size)
{
	struct free_block **freed, *block = NULL;

	size = round_up(size, SETTLE_CACHE_LINE);
	settle_lock(&arena.lock);
	freed = freelist_locked(size);
	if (freed && *freed) {
		block = *freed;
		ASAN_UNPOISON_MEMORY_REGION(block, size);
		*freed = block->next;
		block->next = NULL;
	} else if (size <= arena.unused_size || add_segment_locked(size)) {
		block = (struct free_block *)arena.unused;
		arena.unused += size;
		arena.unused_size -= size;
	}
	settle_unlock(&arena.lock);
	return block;
}

/* Whole pages go back to the kernel, which zeroes them. */
static void wipe(char *memory, size_t size)
{
	size_t page = page_size();
	size_t head = round_up((uintptr_t)memory, page) - (uintptr_t)memory;
	size_t pages = size > head ? (size - head) / page * page : 0;

	if (!pages || (madvise(memory + head, pages, MADV_REMOVE) &&
		       (errno != EINVAL || arena.fd >= 0 ||
			madvise(memory + head, pages, MADV_DONTNEED)))) {
		memset(memory, 0, size);
		return;
	}
	memset(memory, 0, head);
	memset(memory + head + pages, 0, size - head - pages);
}

/* What a child inherited is in no segment of its own. */
static bool is_ours_locked(const void *memory)
{
	for (uint64_t i = 0; arena.board && i < arena.board->segment_count;
	     i++) {
		const struct settle_segment *segment =
			&arena.board->segments[i];

		if ((uintptr_t)memory - segment->address < segment->size)
			return true;
	}
	return false;
}

void settle_shared_free(void *memory, size_t size)
{
	struct free_block **freed, *block = memory;

	size = round_up(size, SETTLE_CACHE_LINE);
	settle_lock(&arena.lock);
	freed = is_ours_locked(memory) ? freelist_locked(size) : NULL;
	if (freed) {
		wipe(memory, size);
		block->next = *freed;
		*freed = block;
		ASAN_POISON_MEMORY_REGION(block, size);
	}
	settle_unlock(&arena.lock);
}

struct settle_board *settle_board_lock(void)
{
	settle_lock(&arena.lock);
	return arena.board;
}

void settle_board_unlock(void)
{
	settle_unlock(&arena.lock);
}
