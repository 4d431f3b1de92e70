/* SPDX-License-Identifier: BSD-2-Clause */
/* Blocking reads, signals and wait descriptors. */
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

#include "fabtest.h"

#define MAX_FDS 32
#define THRESHOLD 4

struct sleeper {
	struct ft_node *node;
	const struct ft_op *awaited;
	pthread_t thread;
	atomic_bool woke;
};

static struct ft_pair open_waiting(struct fi_cq_attr attr)
{
	struct ft_node *node = ft_node_open(NULL);
	struct ft_pair pair = { .a = ft_lone_ep(NULL) };

	attr.format = node->config.format;
	ft_replace_cq(node, &attr);
	node->config.wait = attr.wait_obj;
	pair.b = ft_link(pair.a, node);
	ft_ping(pair.a, pair.b);
	node->paused = true;
	return pair;
}

static void start(struct sleeper *sleeper, void *(*sleep)(void *))
{
	FT_OK(pthread_create(&sleeper->thread, NULL, sleep, sleeper));
	ft_progress_for(50);
}

static void wake_by_message(struct ft_pair pair, void *(*sleep)(void *))
{
	struct ft_buf *buf = ft_buf_open(pair.b->node, FT_SMALL);
	struct sleeper sleeper = { .node = pair.b->node,
				   .awaited = ft_recv(pair.b, buf, FT_SMALL) };

	start(&sleeper, sleep);
	ft_await(ft_send_filled(pair.a, FT_SMALL, 4), 0);
	FT_OK(pthread_join(sleeper.thread, NULL));
	FT_EQ(sleeper.awaited->result.err, 0);
	FT_CHECK(ft_is_filled(buf->data, FT_SMALL, 4));
}

static void *sread_message(void *arg)
{
	struct sleeper *sleeper = arg;
	struct fid_cq *cq = sleeper->node->rx_cq;
	struct fi_cq_tagged_entry entry = { 0 };
	ssize_t ret = fi_cq_sread(cq, &entry, 1, NULL, ft_timeout_ms());

	FT_CHECK(ft_record_read(sleeper->node, cq, ret, &entry) ==
		 sleeper->awaited);
	return NULL;
}

static void *sread_until_signal(void *arg)
{
	struct sleeper *sleeper = arg;
	struct fi_cq_tagged_entry entry;
	ssize_t ret = fi_cq_sread(sleeper->node->rx_cq, &entry, 1, NULL, -1);

	/* Providers differ on the code. */
	FT_CHECK(ret == -FI_EAGAIN || ret == -FI_ECANCELED);
	sleeper->woke = true;
	return NULL;
}

static void check_timeout(struct fid_cq *cq, int ms)
{
	struct fi_cq_tagged_entry entry;
	int64_t start_ms = ft_now_ms();

	FT_EQ(fi_cq_sread(cq, &entry, 1, NULL, ms), -FI_EAGAIN);
	/* Clocks that count whole milliseconds round. */
	FT_CHECK(ft_now_ms() - start_ms >= ms - 2);
}

static void sread_and_signal(void)
{
	struct ft_pair pair =
		open_waiting((struct fi_cq_attr){ .wait_obj = FI_WAIT_UNSPEC });
	struct sleeper sleeper = { .node = pair.b->node };
	struct fid_cq *cq = sleeper.node->rx_cq;

	check_timeout(cq, 0);
	check_timeout(cq, 50);
	wake_by_message(pair, sread_message);

	start(&sleeper, sread_until_signal);
	FT_CHECK(!sleeper.woke);
	FT_OK(fi_cq_signal(cq));
	FT_UNTIL(sleeper.woke);
	FT_OK(pthread_join(sleeper.thread, NULL));
	check_timeout(cq, 50);
	ft_close_pair_counted(pair);
}

/*
 * A threshold is a hint, so a read may return fewer, but never mixes them up.
 */
static void threshold(void)
{
	struct ft_pair pair = open_waiting(
		(struct fi_cq_attr){ .wait_obj = FI_WAIT_UNSPEC,
				     .wait_cond = FI_CQ_COND_THRESHOLD });
	struct ft_node *node = pair.b->node;
	size_t stride = node->config.format == FI_CQ_FORMAT_TAGGED ?
				sizeof(struct fi_cq_tagged_entry) :
				sizeof(struct fi_cq_data_entry);
	struct fi_cq_tagged_entry batch[THRESHOLD] = { 0 };
	ssize_t count;

	for (int i = 0; i < THRESHOLD; i++) {
		ft_recv_small(pair.b);
		ft_send_filled(pair.a, FT_SMALL, 0);
	}
	for (size_t left = THRESHOLD; left; left -= count) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		count = fi_cq_sread(node->rx_cq, batch, left, (void *)left,
				    ft_timeout_ms());
		FT_CHECK(count > 0);
		for (ssize_t i = 0; i < count; i++)
			ft_record_read(node, node->rx_cq, 1,
				       (void *)((char *)batch + i * stride));
	}
	ft_await_all(pair.a->node);
	ft_close_pair_counted(pair);
}

static size_t get_descriptors(struct ft_node *node, struct pollfd *fds)
{
	struct fi_wait_pollfd set = { .nfds = MAX_FDS, .fd = fds };
	struct fid *cq = &node->rx_cq->fid;

	if (node->config.wait == FI_WAIT_POLLFD) {
		FT_OK(fi_control(cq, FI_GETWAIT, &set));
		return set.nfds;
	}
	fds->events = POLLIN;
	FT_OK(fi_control(cq, FI_GETWAIT, &fds->fd));
	return 1;
}

static int try_wait(struct ft_node *node)
{
	return ft_trywait(node, &node->rx_cq->fid);
}

static void *poll_for_message(void *arg)
{
	struct sleeper *sleeper = arg;
	struct pollfd fds[MAX_FDS];

	while (!sleeper->awaited->done) {
		if (!try_wait(sleeper->node))
			FT_CHECK(poll(fds, get_descriptors(sleeper->node, fds),
				      ft_timeout_ms()) > 0);
		ft_drain(sleeper->node);
	}
	return NULL;
}

static void use_descriptors(enum fi_wait_obj kind)
{
	struct ft_pair pair =
		open_waiting((struct fi_cq_attr){ .wait_obj = kind });
	struct ft_node *node = pair.b->node;
	enum fi_wait_obj reported;
	struct pollfd fds[MAX_FDS];

	FT_OK(fi_control(&node->rx_cq->fid, FI_GETWAITOBJ, &reported));
	FT_EQ(reported, kind);
	wake_by_message(pair, poll_for_message);

	/* Entries made at close must rouse the descriptor, until read. */
	ft_recv_small(pair.b);
	FT_REPEAT(ft_drain(node), !try_wait(node));
	ft_ep_close(pair.b);
	FT_CHECK(poll(fds, get_descriptors(node, fds), 0) > 0);
	FT_EQ(try_wait(node), -FI_EAGAIN);
	FT_EQ(ft_drain(node), 1);
	FT_REPEAT(ft_drain(node), !try_wait(node));
	/* Among the descriptors of a tcp CQ, one is always ready. */
	if (kind == FI_WAIT_FD || !ft_provider_has("tcp"))
		FT_REPEAT(try_wait(node),
			  !poll(fds, get_descriptors(node, fds), 0));

	FT_OK(fi_cq_signal(node->rx_cq));
	FT_CHECK(poll(fds, get_descriptors(node, fds), 0) > 0);
}

static void wait_fd(void)
{
	use_descriptors(FI_WAIT_FD);
}

static void wait_pollfd(void)
{
	use_descriptors(FI_WAIT_POLLFD);
}

static void wait_yield(void)
{
	struct ft_pair pair =
		open_waiting((struct fi_cq_attr){ .wait_obj = FI_WAIT_YIELD });
	struct fid_cq *cq = pair.b->node->rx_cq;
	int fd;

	FT_EQ(fi_control(&cq->fid, FI_GETWAIT, &fd), -FI_ENODATA);
	check_timeout(cq, 20);
	wake_by_message(pair, sread_message);
	ft_close_pair_counted(pair);
}

static void *sread_two(void *arg)
{
	struct sleeper *sleeper = arg;
	struct ft_node *node = sleeper->node;
	struct fi_cq_tagged_entry batch[2] = { 0 };
	size_t stride = node->config.format == FI_CQ_FORMAT_TAGGED ?
				sizeof(*batch) :
				sizeof(struct fi_cq_data_entry);

	FT_EQ(fi_cq_sread(node->rx_cq, batch, 2, (void *)2, ft_timeout_ms()),
	      2);
	ft_record_read(node, node->rx_cq, 1, batch);
	ft_record_read(node, node->rx_cq, 1, (void *)((char *)batch + stride));
	return NULL;
}

static void threshold_in_steps(void)
{
	struct ft_pair pair = open_waiting(
		(struct fi_cq_attr){ .wait_obj = FI_WAIT_UNSPEC,
				     .wait_cond = FI_CQ_COND_THRESHOLD });
	struct fi_cq_tagged_entry batch[2] = { 0 };
	struct ft_node *node = pair.b->node;
	ssize_t count;

	ft_recv_small(pair.b);
	ft_await(ft_send_filled(pair.a, FT_SMALL, 0), 0);
	wake_by_message(pair, sread_two);

	/* What has been read is not lost when the time runs out. */
	ft_recv_small(pair.b);
	ft_await(ft_send_filled(pair.a, FT_SMALL, 0), 0);
	FT_UNTIL((count = fi_cq_sread(node->rx_cq, batch, 2, (void *)2, 20)) !=
		 -FI_EAGAIN);
	FT_CHECK(ft_record_read(node, node->rx_cq, count, batch));
	ft_close_pair_counted(pair);
}

static void ignore_signal(int number)
{
	(void)number;
}

static void *sread_until_interrupted(void *arg)
{
	struct sleeper *sleeper = arg;
	struct fi_cq_tagged_entry entry;

	FT_EQ(fi_cq_sread(sleeper->node->rx_cq, &entry, 1, NULL, -1),
	      -FI_EINTR);
	sleeper->woke = true;
	return NULL;
}

static void interrupted(void)
{
	const struct sigaction action = { .sa_handler = ignore_signal };
	struct ft_pair pair =
		open_waiting((struct fi_cq_attr){ .wait_obj = FI_WAIT_UNSPEC });
	struct sleeper sleeper = { .node = pair.b->node };

	FT_OK(sigaction(SIGUSR1, &action, NULL));
	start(&sleeper, sread_until_interrupted);
	FT_REPEAT(pthread_kill(sleeper.thread, SIGUSR1), sleeper.woke);
	FT_OK(pthread_join(sleeper.thread, NULL));
	wake_by_message(pair, sread_message);
	ft_close_pair_counted(pair);
}

static const struct ft_case cases[] = {
	{ .name = "sread_and_signal", .run = sread_and_signal },
	{ .name = "threshold", .run = threshold },
	{ .name = "wait_fd", .run = wait_fd },
	{ .name = "wait_pollfd", .run = wait_pollfd },
	{ .name = "wait_yield", .run = wait_yield },
	{ .name = "threshold_in_steps", .run = threshold_in_steps },
	{ .name = "interrupted", .run = interrupted },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
