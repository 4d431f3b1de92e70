/* SPDX-License-Identifier: BSD-2-Clause */
#include "status/shared.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/log.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define REDZONE SETTLE_CACHE_LINE
#else
#define REDZONE 0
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
	/*
	 * What `fd` led to: the application may close it and reuse its number.
	 */
	dev_t device;
	ino_t inode;
	/* Of all segments, and of the first ones, which map the file. */
	size_t total_size;
	size_t file_size;
	size_t blocks_in_use;
	struct settle_status_header *header;
	/* That of a lost file, until a new header has taken over its sums. */
	struct settle_status_header *old_header;
	char *unused;
	size_t unused_size;
	/* During a fork: the file as the child is to see it. */
	char *fork_copy;
	uint64_t fork_segments;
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

static char *map_private(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Comes before each use of arena.fd. */
static bool has_file_locked(void)
{
	struct stat status;

	if (arena.fd >= 0 &&
	    (fstat(arena.fd, &status) || status.st_dev != arena.device ||
	     status.st_ino != arena.inode))
		arena.fd = -1;
	return arena.fd >= 0;
}

/* Leaves the lock as it is. */
static void forget_arena(void)
{
	size_t kept = (size_t)((char *)&arena.fd - (char *)&arena);

	memset((char *)&arena + kept, 0, sizeof(arena) - kept);
	arena.fd = -1;
}

static void drop_fork_copy(void)
{
	if (arena.fork_copy)
		munmap(arena.fork_copy, arena.total_size);
	arena.fork_copy = NULL;
}

/* Reads free blocks, and those that other threads are writing. */
static __attribute__((no_sanitize("address", "thread"))) void
copy_words(uint64_t *to, const uint64_t *from, size_t size)
{
	for (size_t i = 0; i < size / sizeof(*to); i++) {
		if (from[i])
			to[i] = from[i];
	}
}

/* Reading a hole would fill it. Only the file can say where they are. */
static void copy_segment_locked(struct settle_segment segment)
{
	off_t at = (off_t)segment.offset, end = at + (off_t)segment.size;
	bool sparse = has_file_locked();

	while (at < end) {
		off_t hole = end;

		if (sparse) {
			at = lseek(arena.fd, at, SEEK_DATA);
			if (at < 0 || at >= end)
				return;
			hole = lseek(arena.fd, at, SEEK_HOLE);
		}
		if (hole <= at || hole > end)
			hole = end;
		copy_words((void *)(arena.fork_copy + at),
			   (void *)(uintptr_t)(segment.address + (uint64_t)at -
					       segment.offset),
			   (size_t)(hole - at));
		at = hole;
	}
}

/* A child must not write to its parent's operations, so it gets a copy. */
static void copy_before_fork(void)
{
	settle_lock(&arena.lock);
	if (!arena.file_size)
		return;
	arena.fork_segments = arena.header->segment_count;
	if (arena.blocks_in_use)
		arena.fork_copy = map_private(arena.total_size);
	for (uint64_t i = 0; arena.fork_copy && i < arena.fork_segments; i++) {
		struct settle_segment segment = arena.header->segments[i];

		if (i + 1 == arena.fork_segments)
			segment.size -= arena.unused_size;
		copy_segment_locked(segment);
	}
}

static void resume_in_parent(void)
{
	drop_fork_copy();
	settle_unlock(&arena.lock);
}

/*
 * libfabric's memory monitor patches libc's mremap and munmap, and takes a lock
 * there that another thread may have held at the fork. The header goes last.
 */
static void detach_in_child(void)
{
	atomic_store(&arena.lock.state, SETTLE_UNLOCKED);
	if (has_file_locked())
		close(arena.fd);
	arena.fd = -1;
	if (!arena.file_size)
		return;
	for (uint64_t i = arena.fork_segments; i--;) {
		struct settle_segment segment = arena.header->segments[i];

		if (!arena.fork_copy ||
		    syscall(SYS_mremap, arena.fork_copy + segment.offset,
			    (size_t)segment.size, (size_t)segment.size,
			    MREMAP_MAYMOVE | MREMAP_FIXED,
			    (uintptr_t)segment.address) == -1)
			syscall(SYS_munmap, (uintptr_t)segment.address,
				(size_t)segment.size);
	}
	forget_arena();
}

static void watch_for_forks(void)
{
	pthread_atfork(copy_before_fork, resume_in_parent, detach_in_child);
}

/* Growing a file past the limit would raise a signal. */
static bool file_may_reach(size_t size)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur >= size;
}

static void open_file_locked(void)
{
	struct stat status;

	if (file_may_reach(SETTLE_STATUS_SEGMENTS * LARGEST_SEGMENT / 8))
		arena.fd = memfd_create(SETTLE_STATUS_FILE, MFD_CLOEXEC);
	if (arena.fd < 0 || fstat(arena.fd, &status)) {
		SETTLE_WARN(CORE,
			    "fi_settle cannot read this process: it has a "
			    "file size limit, or no descriptor to spare\n");
		return;
	}
	arena.device = status.st_dev;
	arena.inode = status.st_ino;
	fchmod(arena.fd, S_IRUSR | S_IWUSR);
}

/* Blocks cannot move while threads write to them, so all must be free. */
static void leave_lost_file_locked(void)
{
	struct settle_status_header *header = arena.header;

	if (!arena.file_size || arena.blocks_in_use || has_file_locked())
		return;
	forget_arena();
	arena.old_header = header;
}

/* The old header is in its own first segment, which goes last. */
static void retire_old_header_locked(void)
{
	const struct settle_status_header *old = arena.old_header;

	arena.header->closed_posted = old->closed_posted;
	arena.header->closed_completed = old->closed_completed;
	arena.header->closed_failed = old->closed_failed;
	arena.header->closed_canceled = old->closed_canceled;
	arena.header->closed_peers_lost = old->closed_peers_lost;
	arena.header->closed_breaks = old->closed_breaks;
	arena.header->closed_resumes = old->closed_resumes;
	for (uint64_t i = old->segment_count; i--;) {
		void *memory = (void *)(uintptr_t)old->segments[i].address;
		size_t size = old->segments[i].size;

		ASAN_UNPOISON_MEMORY_REGION(memory, size);
		munmap(memory, size);
	}
	arena.old_header = NULL;
}

static char *map_locked(size_t size)
{
	void *memory = MAP_FAILED;

	if (!has_file_locked())
		return map_private(size);
	if (file_may_reach(arena.file_size + size) &&
	    !ftruncate(arena.fd, (off_t)(arena.file_size + size)))
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      arena.fd, (off_t)arena.file_size);
	if (memory == MAP_FAILED)
		return NULL;
	arena.file_size += size;
	return memory;
}

static void start_header_locked(void)
{
	size_t size = round_up(sizeof(*arena.header), SETTLE_CACHE_LINE);

	arena.header = (struct settle_status_header *)arena.unused;
	arena.unused += size;
	arena.unused_size -= size;
	arena.header->version = SETTLE_STATUS_VERSION;
	memcpy(arena.header->release, PACKAGE_VERSION, sizeof(PACKAGE_VERSION));
	if (arena.old_header)
		retire_old_header_locked();
	memcpy(arena.header->magic, SETTLE_STATUS_MAGIC,
	       sizeof(arena.header->magic));
}

static bool add_segment_locked(size_t needed)
{
	size_t size =
		settle_min(arena.total_size + FIRST_SEGMENT, LARGEST_SEGMENT);
	char *memory;

	if (arena.header &&
	    arena.header->segment_count == SETTLE_STATUS_SEGMENTS)
		return false;
	if (!arena.header && !has_file_locked())
		open_file_locked();
	needed = round_up(needed + sizeof(*arena.header) + SETTLE_CACHE_LINE,
			  page_size());
	if (size < needed)
		size = needed;
	memory = map_locked(size);
	if (!memory)
		return false;
	arena.unused = memory;
	arena.unused_size = size;
	if (!arena.header)
		start_header_locked();
	arena.header->segments[arena.header->segment_count++] =
		(struct settle_segment){ (uintptr_t)memory, arena.total_size,
					 size };
	arena.total_size += size;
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

/* NULL for what a child inherited. */
static const struct settle_segment *segment_of_locked(const void *memory)
{
	for (uint64_t i = 0; arena.header && i < arena.header->segment_count;
	     i++) {
		const struct settle_segment *segment =
			&arena.header->segments[i];

		if ((uintptr_t)memory - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

/* Under strict overcommit, touching a page that is refused raises SIGBUS. */
static bool reserve_pages_locked(const void *memory, size_t size)
{
	const struct settle_segment *segment = segment_of_locked(memory);
	off_t offset;

	if (!segment || !has_file_locked())
		return true;
	offset =
		(off_t)(segment->offset + (uintptr_t)memory - segment->address);
	while (fallocate(arena.fd, 0, offset, (off_t)size)) {
		if (errno != EINTR)
			return errno != ENOSPC && errno != ENOMEM;
	}
	return true;
}

static void *take_block_locked(size_t size)
{
	struct free_block **freed = freelist_locked(size), *block;
	/* A block of whole pages starts on one, so that all can be released. */
	size_t unit = size % page_size() ? SETTLE_CACHE_LINE : page_size();

	if (freed && *freed) {
		block = *freed;
		if (!reserve_pages_locked(block, size))
			return NULL;
		ASAN_UNPOISON_MEMORY_REGION(block, size);
		*freed = block->next;
		block->next = NULL;
		return block;
	}
	if (size > arena.unused_size / unit * unit && !add_segment_locked(size))
		return NULL;
	arena.unused += arena.unused_size % unit;
	arena.unused_size -= arena.unused_size % unit;
	if (!reserve_pages_locked(arena.unused, size))
		return NULL;
	arena.unused += size;
	arena.unused_size -= size;
	return arena.unused - size;
}

/* A block of whole pages stays one. */
static size_t block_size(size_t size)
{
	return round_up(size % page_size() ? size + REDZONE : size,
			SETTLE_CACHE_LINE);
}

void *settle_shared_alloc(size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	void *block;

	pthread_once(&once, watch_for_forks);
	settle_lock(&arena.lock);
	leave_lost_file_locked();
	block = take_block_locked(block_size(size));
	if (block)
		ASAN_POISON_MEMORY_REGION((char *)block + size,
					  block_size(size) - size);
	arena.blocks_in_use += !!block;
	settle_unlock(&arena.lock);
	return block;
}

static bool release_pages_locked(const struct settle_segment *segment,
				 void *memory, size_t size)
{
	bool in_file = segment->offset < arena.file_size;

	return !madvise(memory, size, in_file ? MADV_REMOVE : MADV_DONTNEED);
}

/* Whole pages go back to the kernel, which zeroes them. */
static void wipe_locked(const struct settle_segment *segment, char *memory,
			size_t size)
{
	size_t page = page_size();
	size_t head = round_up((uintptr_t)memory, page) - (uintptr_t)memory;
	size_t pages = size > head ? (size - head) / page * page : 0;

	if (!pages || !release_pages_locked(segment, memory + head, pages)) {
		memset(memory, 0, size);
		return;
	}
	memset(memory, 0, head);
	memset(memory + head + pages, 0, size - head - pages);
}

void settle_shared_free(void *memory, size_t size)
{
	struct free_block **freed, *block = memory;
	const struct settle_segment *segment;

	size = block_size(size);
	settle_lock(&arena.lock);
	segment = segment_of_locked(memory);
	arena.blocks_in_use -= !!segment;
	freed = segment ? freelist_locked(size) : NULL;
	if (freed) {
		ASAN_UNPOISON_MEMORY_REGION(block, size);
		wipe_locked(segment, memory, size);
		block->next = *freed;
		*freed = block;
		ASAN_POISON_MEMORY_REGION(block, size);
	}
	settle_unlock(&arena.lock);
}

void settle_shared_release(void *memory, size_t size)
{
	const struct settle_segment *segment;

	settle_lock(&arena.lock);
	segment = segment_of_locked(memory);
	if (segment && !((uintptr_t)memory % page_size()))
		release_pages_locked(segment, memory,
				     size / page_size() * page_size());
	settle_unlock(&arena.lock);
}

bool settle_shared_reserve(void *memory, size_t size)
{
	bool reserved;

	settle_lock(&arena.lock);
	reserved = reserve_pages_locked(memory, size);
	settle_unlock(&arena.lock);
	return reserved;
}

struct settle_status_header *settle_status_lock(void)
{
	settle_lock(&arena.lock);
	return arena.header;
}

void settle_status_unlock(void)
{
	settle_unlock(&arena.lock);
}

int settle_status_open(void)
{
	int fd;

	settle_lock(&arena.lock);
	fd = has_file_locked() ? fcntl(arena.fd, F_DUPFD_CLOEXEC, 0) : -1;
	settle_unlock(&arena.lock);
	return fd;
}
