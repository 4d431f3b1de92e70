/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A close loses nothing for lack of memory. This program replaces the
 * allocator with one that can refuse the layer, and the layer alone.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define MANY 100

static bool starving;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static const bool allocator_replaced = false;
#else
static const bool allocator_replaced = true;

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t nmemb, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *ptr, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

static bool refuses(const void *caller)
{
	Dl_info object;

	return starving && dladdr(caller, &object) &&
	       strstr(object.dli_fname, "/libofi_settle");
}

#define REFUSED refuses(__builtin_return_address(0))

void *malloc(size_t size)
{
	return REFUSED ? NULL : libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return REFUSED ? NULL : libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return REFUSED ? NULL : libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return REFUSED ? NULL : libc_memalign(alignment, size);
}
#endif

/* Also shows that the refusals reach the layer. */
static void starve(struct ft_node *node)
{
	struct fi_cq_attr attr = { .format = FI_CQ_FORMAT_MSG };
	struct fid_cq *cq;

	if (!allocator_replaced)
		ft_skip("the sanitizer owns the allocator");
	starving = true;
	FT_EQ(fi_cq_open(node->domain, &attr, &cq, NULL), -FI_ENOMEM);
}

static void pending(void)
{
	struct ft_ep *ep = ft_stalled_pair(NULL).a;

	ft_post_batch(ep, FT_RECV, FT_EAGER, MANY);
	if (ft_opts.type != FI_EP_DGRAM)
		ft_post_batch(ep, FT_SEND, FT_RENDEZVOUS, FT_BATCH);
	starve(ep->node);
	FT_CHECK(ft_settle(ep) >= MANY);
	starving = false;
}

/*
 * The close must set another endpoint's unread successes aside, not drop them.
 */
static void shared_cq(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_node *node = pair.a->node;
	struct ft_ep *closed = ft_ep_open(node);

	ft_ping(closed, ft_link(closed, pair.b->node));
	ft_ping(pair.b, pair.a);
	ft_post_receives(closed);
	ft_post_batch(pair.a, FT_RECV, FT_EAGER, MANY);
	node->paused = true;
	ft_post_batch(pair.b, FT_SEND, FT_EAGER, MANY / 2);
	ft_await_all(pair.b->node);

	starve(node);
	ft_ep_close(closed);
	ft_drain(node);
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECANCELED), FT_BATCH);
	node->paused = false;
	FT_UNTIL(ft_ledger_pending(&node->ledger) == MANY / 2);
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECANCELED), FT_BATCH);
	starving = false;
}

static const struct ft_case cases[] = {
	{ .name = "pending", .run = pending },
	{ .name = "shared_cq", .run = shared_cq, .types = FT_RELIABLE },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
