/* SPDX-License-Identifier: BSD-2-Clause */
/* What the layer tells from inside the process: counts and the stall report. */
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define STALL_MS 500
#define STALL_PREFIX "ofi_settle: stall: "

static const struct ft_config config = { .caps = FI_MSG | FI_RMA | FI_TAGGED |
						 FI_DIRECTED_RECV };
static char logged[4096];

static void counts_follow_operations(void)
{
	struct ft_pair pair = ft_stalled_pair(&config);
	struct ft_op *lost, *canceled;
	struct fi_settle_counts counts;
	int64_t start = ft_now_ms();

	FT_EQ(ft_get_counts(pair.a).oldest_age_ms, 0);
	lost = ft_post_batch(pair.a, FT_DIRECTED_RECV, FT_EAGER, 3);
	canceled = ft_post_batch(pair.a, FT_TRECV, FT_EAGER, 6);
	for (int i = 0; i < 2; i++) {
		FT_OK(fi_cancel(&pair.a->ep->fid, &canceled[i]));
		ft_await(&canceled[i], FI_ECANCELED);
	}
	ft_ep_close(pair.b);
	for (int i = 0; i < 3; i++)
		ft_await(&lost[i], FI_ECONNRESET);
	ft_sleep_ms(200);

	counts = ft_get_counts(pair.a);
	FT_EQ(counts.posted, 10);
	FT_EQ(counts.completed, 1);
	FT_EQ(counts.canceled, 2);
	FT_EQ(counts.failed, 3);
	FT_EQ(counts.pending, 4);
	FT_EQ(counts.peers_lost, 1);
	FT_CHECK(counts.oldest_age_ms >= 150);
	FT_CHECK((int64_t)counts.oldest_age_ms <= ft_now_ms() - start + 1000);
}

/* Open MPI binds this way, and an extra poll costs it a system call. */
static void posts_leave_the_queue_unread(void)
{
	const struct ft_config selective = { .selective = true,
					     .tx_op_flags = FI_COMPLETION,
					     .rx_op_flags = FI_COMPLETION };
	struct ft_ep *ep = ft_stalled_pair(&selective).a;
	const struct ft_transfer send = { .kind = FT_TSEND,
					  .buf = ft_buf_open(ep->node, 8),
					  .size = 8 };
	uint64_t completed = ft_get_counts(ep).completed;

	for (int i = 0; i < 100; i++)
		FT_CHECK(ft_try_post(ep, &send));
	FT_EQ(ft_get_counts(ep).completed, completed);
	ft_await_all(ep->node);
}

/* Makes progress, and adds what the layer prints to `logged`. */
static int stall_lines(void)
{
	ft_capture_start();
	ft_progress_for(10);
	strncat(logged, ft_capture_stop(), sizeof(logged) - strlen(logged) - 1);
	return ft_occurrences(logged, STALL_PREFIX);
}

static void expect_no_more_than(int lines)
{
	for (int64_t end = ft_now_ms() + 2 * STALL_MS; ft_now_ms() < end;)
		FT_EQ(stall_lines(), lines);
}

static struct ft_op *stall(struct ft_ep *ep, enum ft_kind kind, int lines)
{
	int64_t start = ft_now_ms();
	struct ft_op *op = ft_post_unmatched(ep, kind, FT_RENDEZVOUS);

	FT_REPEAT((void)0, stall_lines() == lines);
	FT_CHECK(ft_now_ms() - start >= STALL_MS);
	return op;
}

static void stall_is_reported_once(void)
{
	struct sockaddr_in peer;
	struct ft_name name;
	struct ft_pair pair;
	struct ft_op *send;
	char wanted[160];

	ft_setting("STALL_REPORT", "500ms");
	pair = ft_stalled_pair(&config);
	ft_post_receives(pair.a);
	send = stall(pair.a, FT_TSEND, 1);
	name = ft_name_of(&pair.b->ep->fid);
	memcpy(&peer, &name, sizeof(peer));
	snprintf(wanted, sizeof(wanted),
		 " peer=%s:%u waiting=1 oldest=tsend size=%d tag=0x%llx age=",
		 ft_opts.source, ntohs(peer.sin_port), FT_RENDEZVOUS,
		 (unsigned long long)send->tag);
	if (!strstr(logged, wanted))
		FT_FAIL("no \"%s\" in: %s", wanted, logged);
	expect_no_more_than(1);
	stall(pair.a, FT_READ, 2);
	FT_CHECK(strstr(logged, " waiting=1 oldest=read "));
	FT_CHECK(!send->done);
}

static void no_report_by_default(void)
{
	ft_post_unmatched(ft_stalled_pair(NULL).a, FT_TSEND, FT_RENDEZVOUS);
	expect_no_more_than(0);
}

int main(int argc, char **argv)
{
	static const struct ft_case cases[] = {
		{ .name = "posts_leave_the_queue_unread",
		  .run = posts_leave_the_queue_unread },
		{ .name = "counts", .run = counts_follow_operations },
		{ .name = "no_report", .run = no_report_by_default },
		{ .name = "stall",
		  .run = stall_is_reported_once,
		  .fresh = true },
	};

	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
