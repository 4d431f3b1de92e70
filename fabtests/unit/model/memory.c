/* SPDX-License-Identifier: BSD-2-Clause */
/* Each way in which the layer takes memory or a descriptor, made fallible. */
#include "host.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#define MOST_HELD 8192

struct sp_fault host_shortage;
bool host_mappings_count;
unsigned int host_mappings_failed;

/* Addresses, and descriptors plus one. */
static uintptr_t held[MOST_HELD];
static size_t held_count, shared_extent;

static bool runs_out(void)
{
	if (!sp_fault_strikes(&host_shortage))
		return false;
	errno = ENOMEM;
	return true;
}

static bool mapping_fails(void)
{
	if (!host_mappings_count || !runs_out())
		return false;
	host_mappings_failed++;
	return true;
}

static void *hold(void *block)
{
	FT_CHECK(block && held_count < MOST_HELD);
	held[held_count++] = (uintptr_t)block;
	return block;
}

static void let_go(uintptr_t resource)
{
	for (size_t i = held_count; i--;) {
		if (held[i] == resource) {
			held[i] = held[--held_count];
			return;
		}
	}
}

static int hold_descriptor(int fd)
{
	hold((void *)(uintptr_t)(fd + 1));
	return fd;
}

static void *try_malloc(size_t size)
{
	return runs_out() ? NULL : hold(malloc(size));
}

static void *try_calloc(size_t count, size_t size)
{
	return runs_out() ? NULL : hold(calloc(count, size));
}

static void *try_aligned_alloc(size_t alignment, size_t size)
{
	return runs_out() ? NULL : hold(aligned_alloc(alignment, size));
}

static void *try_realloc(void *block, size_t size)
{
	if (runs_out())
		return NULL;
	let_go((uintptr_t)block);
	return hold(realloc(block, size));
}

static void note_free(void *block)
{
	let_go((uintptr_t)block);
	free(block);
}

/* An RDM endpoint puts its own name into the core provider's fi_info. */
static void note_freeinfo(struct fi_info *info)
{
	if (info)
		let_go((uintptr_t)info->src_addr);
	fi_freeinfo(info);
}

/* Strings go into an fi_info, so it is libfabric that frees them. */
static char *try_strdup(const char *text)
{
	return runs_out() ? NULL : strdup(text);
}

static int try_asprintf(char **text, const char *format, ...)
{
	va_list args;
	int ret;

	va_start(args, format);
	ret = runs_out() ? -1 : vasprintf(text, format, args);
	va_end(args);
	return ret;
}

static void *try_mmap(void *at, size_t size, int access, int flags, int fd,
		      off_t offset)
{
	return mapping_fails() ? MAP_FAILED :
				 mmap(at, size, access, flags, fd, offset);
}

static int try_memfd_create(const char *name, unsigned int flags)
{
	return mapping_fails() ? -1 : memfd_create(name, flags);
}

static int try_ftruncate(int fd, off_t size)
{
	return mapping_fails() ? -1 : ftruncate(fd, size);
}

/* Every block of the shared file passes through here. */
static int try_fallocate(int fd, int mode, off_t offset, off_t size)
{
	if (runs_out())
		return -1;
	if ((size_t)(offset + size) > shared_extent)
		shared_extent = (size_t)(offset + size);
	return fallocate(fd, mode, offset, size);
}

static int try_eventfd(unsigned int value, int flags)
{
	return runs_out() ? -1 : hold_descriptor(eventfd(value, flags));
}

static int try_timerfd_create(void)
{
	return runs_out() ? -1 : hold_descriptor(host_timer_open());
}

static int try_epoll_create1(int flags)
{
	return runs_out() ? -1 : hold_descriptor(epoll_create1(flags));
}

static int try_epoll_ctl(int set, int command, int fd,
			 struct epoll_event *event)
{
	return runs_out() ? -1 : epoll_ctl(set, command, fd, event);
}

static int note_close(int fd)
{
	let_go((uintptr_t)fd + 1);
	host_timer_forget(fd);
	return close(fd);
}

static void unwatched(void)
{
	FT_FAIL("the layer allocates in a way that %s does not follow",
		__FILE__);
}

void host_take_memory(void)
{
	static const struct host_import imports[] = {
		{ "malloc", try_malloc },
		{ "calloc", try_calloc },
		{ "aligned_alloc", try_aligned_alloc },
		{ "realloc", try_realloc },
		{ "free", note_free },
		{ "fi_freeinfo", note_freeinfo },
		{ "strdup", try_strdup },
		{ "asprintf", try_asprintf },
		{ "mmap", try_mmap },
		{ "memfd_create", try_memfd_create },
		{ "ftruncate", try_ftruncate },
		{ "fallocate", try_fallocate },
		{ "eventfd", try_eventfd },
		{ "timerfd_create", try_timerfd_create },
		{ "epoll_create1", try_epoll_create1 },
		{ "epoll_ctl", try_epoll_ctl },
		{ "close", note_close },
		{ "posix_memalign", unwatched },
		{ "memalign", unwatched },
		{ "reallocarray", unwatched },
		{ "strndup", unwatched },
		{ "mremap", unwatched },
	};

	host_redirect(imports, FT_COUNT(imports));
}

void host_check_nothing_held(void)
{
	if (!held_count)
		return;
#ifdef __SANITIZE_ADDRESS__
	__asan_describe_address((void *)held[0]);
#endif
	FT_FAIL("the layer has leaked %zu blocks or descriptors", held_count);
}

size_t host_shared_extent(void)
{
	return shared_extent;
}
