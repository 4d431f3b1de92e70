/* SPDX-License-Identifier: BSD-2-Clause */
/* What the weaker threading models still let two threads do at once. */
#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include "fabtest.h"

#define SIZE 64
#define BURST 8

/* The pauses leave each read unordered with the close, for ThreadSanitizer. */
static void *read_slowly(void *arg)
{
	struct ft_node *node = arg;

	FT_REPEAT((ft_read_one(node, node->rx_cq), ft_sleep_ms(1)),
		  !ft_ledger_pending(&node->ledger));
	return NULL;
}

/* A close is a control call. The queue last saw a send of this endpoint. */
static void idle_close_beside_a_read(void)
{
	struct ft_pair busy = ft_pair_open(
		&(struct ft_config){ .threading = FI_THREAD_DOMAIN });
	struct ft_node *node = busy.a->node;
	struct ft_buf *in = ft_buf_open(node, SIZE);
	struct ft_buf *out = ft_buf_open(busy.b->node, SIZE);

	for (int round = 0; round < ft_iterations(20); round++) {
		struct ft_ep *idle = ft_ep_open(node);
		struct ft_ep *partner = ft_link(idle, busy.b->node);
		pthread_t reader;

		ft_ping(idle, partner);
		node->paused = true;
		for (int i = 0; i < BURST; i++) {
			ft_recv(busy.a, in, SIZE);
			ft_await(ft_send(busy.b, out, SIZE), 0);
		}
		FT_OK(pthread_create(&reader, NULL, read_slowly, node));
		ft_sleep_ms(BURST / 2);
		ft_ep_close(idle);
		FT_OK(pthread_join(reader, NULL));
		node->paused = false;
		ft_ep_close(partner);
	}
	FT_EQ(ft_ledger_count(&node->ledger, 0), node->ledger.posted);
}

/* Only an endpoint that has since closed was bound to both it and the CQ. */
static struct fid_cntr *former_neighbour(struct ft_node *node)
{
	struct fi_cntr_attr attr = { 0 };
	struct fid_cntr *counter;
	struct fid_ep *ep;

	FT_OK(fi_cntr_open(node->domain, &attr, &counter, NULL));
	FT_OK(fi_endpoint(node->domain, node->info, &ep, NULL));
	FT_OK(fi_ep_bind(ep, &node->tx_cq->fid, FI_TRANSMIT | FI_RECV));
	FT_OK(fi_ep_bind(ep, &counter->fid, FI_RECV));
	FT_CLOSE(ep);
	return counter;
}

static _Thread_local bool will_linger;
static atomic_bool lingering;
static atomic_int lingered;

static void linger(void)
{
	if (!will_linger)
		return;
	will_linger = false;
	lingering = true;
	lingered++;
	ft_sleep_ms(30);
	lingering = false;
}

/* tcp calls one of these two to make progress. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int poll(struct pollfd *fds, nfds_t count, int ms)
{
	struct timespec limit = { ms / 1000, ms % 1000 * 1000000L };

	linger();
	return ppoll(fds, count, ms < 0 ? NULL : &limit, NULL);
}

int epoll_wait(int set, struct epoll_event *events, int room, int ms)
{
	linger();
	return epoll_pwait(set, events, room, ms, NULL);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void *linger_in_progress(void *counter)
{
	will_linger = true;
	FT_REPEAT(fi_cntr_read(counter), !will_linger);
	return NULL;
}

enum {
	INJECT_FORMS = 7
};

static ssize_t inject(const struct ft_ep *from, struct ft_remote to, int form)
{
	static const uint64_t word = 1;
	const size_t len = sizeof(word);
	struct fid_ep *ep = from->ep;

	switch (form) {
	case 0:
		return fi_inject(ep, &word, len, from->dest);
	case 1:
		return fi_injectdata(ep, &word, len, 0, from->dest);
	case 2:
		return fi_tinject(ep, &word, len, from->dest, 0);
	case 3:
		return fi_tinjectdata(ep, &word, len, 0, from->dest, 0);
	case 4:
		return fi_inject_write(ep, &word, len, from->dest, to.addr,
				       to.key);
	case 5:
		return fi_inject_writedata(ep, &word, len, 0, from->dest,
					   to.addr, to.key);
	default:
		return fi_inject_atomic(ep, &word, 1, from->dest, to.addr,
					to.key, FI_UINT64, FI_SUM);
	}
}

/*
 * After a cut, reading that counter drives the other thread's endpoint, which
 * in this model has no lock of its own.
 */
static void inject_beside_a_counter(void)
{
	struct ft_config config = ft_cancel_config();
	struct fid_cntr *counter;
	struct ft_remote window;
	struct ft_pair pair;
	pthread_t reader;

	config.threading = FI_THREAD_COMPLETION;
	pair = ft_pair_open(&config);
	counter = former_neighbour(pair.a->node);
	window = ft_buf_open(pair.b->node, SIZE)->remote;
	ft_ping(pair.a, pair.b);
	ft_disconnect(pair.a);
	ft_progress_for(100);
	ft_ping(pair.a, pair.b);
	ft_post_unmatched(pair.a, FT_TRECV, SIZE);
	for (int form = 0; form < INJECT_FORMS; form++) {
		FT_OK(pthread_create(&reader, NULL, linger_in_progress,
				     counter));
		FT_REPEAT((void)0, lingered > form);
		FT_OK(inject(pair.a, window, form));
		FT_CHECK(!lingering);
		FT_OK(pthread_join(reader, NULL));
	}
	FT_CLOSE(counter);
}

static const struct ft_case cases[] = {
	{ .name = "idle_close_beside_a_read",
	  .run = idle_close_beside_a_read,
	  .types = FT_MSG },
	{ .name = "inject_beside_a_counter",
	  .run = inject_beside_a_counter,
	  .types = FT_RDM },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
