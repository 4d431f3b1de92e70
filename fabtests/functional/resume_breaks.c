/* SPDX-License-Identifier: BSD-2-Clause */
/* A connection breaks between two endpoints with the layer, and both live. */
#include <netinet/in.h>
#include <linux/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define BAD_KEY 0xbad0bad
/* What is kept for one peer, and its sockets' worth of posts beside that. */
#define MOST_HELD (24L << 20)

static void progress_rounds(struct ft_pair pair, int rounds)
{
	for (int i = 0; i < rounds; i++)
		ft_drain(i % 2 ? pair.a->node : pair.b->node);
}

/* The ends: 1 is the sender, 2 the receiver, and 3 both. */
static void break_ends(struct ft_pair pair, int ends)
{
	if (ends & 1)
		ft_break(pair.a);
	if (ends & 2)
		ft_break(pair.b);
}

static void pass_through_break(struct ft_pair pair, struct ft_variant variant)
{
	static unsigned int tag;
	enum ft_kind kind = variant.tagged ? FT_TRECV : FT_RECV;
	struct ft_buf *buf = ft_buf_open(pair.b->node, variant.size);

	for (int turn = 0; turn < ft_iterations(6); turn++) {
		uint64_t resumes = ft_get_status(pair.a).resumes;
		const struct ft_op *recv = NULL, *send;

		tag++;
		if (variant.timing == FT_POSTED_BEFORE)
			recv = ft_post_tagged(pair.b, kind, buf, tag);
		send = ft_send_variant(pair.a, variant, tag);
		progress_rounds(pair, (int)(tag % 5));
		break_ends(pair, 1 + (int)(tag % 3));
		ft_await_resumes(pair.a, resumes + 1);
		if (!recv)
			recv = ft_post_tagged(pair.b, kind, buf, tag);
		ft_await(recv, 0);
		ft_await(send, 0);
		FT_EQ(recv->result.len, variant.size);
		FT_CHECK(ft_is_filled(buf->data, variant.size, tag));
	}
}

static void midway(void)
{
	ft_for_each_variant(ft_rdm_pair(), pass_through_break);
}

/* The peer has accepted, and sent more, when the attempt is given up. */
static void accept_unread(void)
{
	struct ft_pair pair = ft_rdm_pair();
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_EAGER);
	const struct ft_op *send;

	ft_break(pair.a);
	ft_drain(pair.a->node);
	pair.a->node->paused = true;
	ft_progress_for(100);
	send = ft_try_post(pair.b,
			   &(struct ft_transfer){
				   FT_SEND, ft_filled_buf(pair.b, FT_EAGER, 1),
				   .size = FT_EAGER });
	ft_progress_for(100);
	ft_break(pair.a);
	pair.a->node->paused = false;
	if (!send)
		ft_send_filled(pair.b, FT_EAGER, 1);
	ft_await(ft_recv(pair.a, buf, FT_EAGER), 0);
	FT_CHECK(ft_is_filled(buf->data, FT_EAGER, 1));
	ft_carry_on(pair);
}

static void with_itself(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_name name = ft_name_of(&ep->ep->fid);

	ft_aim(ep, &name);
	ft_ping(ep, ep);
	pass_through_break(
		(struct ft_pair){ ep, ep },
		(struct ft_variant){ FT_LARGE, FT_POSTED_BEFORE, true });
}

static void wakes_sleeper(void)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .wait = FI_WAIT_UNSPEC });
	struct ft_sleeper sleeper = { .node = pair.b->node, .wanted = 1 };
	const struct ft_op *recv;

	ft_ping(pair.a, pair.b);
	recv = ft_post_unmatched(pair.b, FT_RECV, FT_EAGER);
	pair.b->node->paused = true;
	ft_sleeper_start(&sleeper);
	ft_break(pair.a);
	ft_ping_send(pair.a);
	FT_UNTIL(sleeper.finished);
	ft_sleeper_join(&sleeper);
	FT_CHECK(recv->done && !recv->result.err);
}

static void bad_key_among_others(enum ft_kind kind)
{
	struct ft_pair pair = ft_rdm_pair();
	struct ft_buf *out = ft_filled_buf(pair.a, FT_EAGER, 1);
	struct ft_buf *in = ft_buf_open(pair.a->node, FT_EAGER);
	struct ft_buf *target = ft_buf_open(pair.b->node, FT_EAGER);
	struct ft_transfer good = { FT_WRITE, out, .size = FT_EAGER,
				    .remote = target->remote };
	struct ft_transfer bad = { kind, ft_buf_open(pair.a->node, FT_EAGER),
				   .size = FT_EAGER,
				   .remote = { target->remote.addr, BAD_KEY } };
	const struct ft_ledger *ledger = &pair.a->node->ledger;
	const struct ft_op *culprit;

	ft_tsend_filled(pair.a, FT_LARGE, 1, 1);
	ft_post_tagged(pair.a, FT_DIRECTED_RECV, ft_buf_open(pair.a->node, 8),
		       2);
	ft_post(pair.a, &good);
	culprit = ft_post(pair.a, &bad);
	good.kind = FT_READ;
	good.buf = in;
	ft_post(pair.a, &good);
	FT_UNTIL(culprit->done);
	FT_CHECK(culprit->result.err && culprit->result.err != FI_ECONNRESET &&
		 culprit->result.err != FI_ECANCELED);
	ft_post_tagged(pair.b, FT_TRECV, ft_buf_open(pair.b->node, FT_LARGE),
		       1);
	ft_tsend_filled(pair.b, 8, 2, 2);
	ft_await_all(pair.a->node);
	ft_await_all(pair.b->node);
	FT_EQ(ft_ledger_count(ledger, 0), ledger->posted - 1);
	FT_CHECK(ft_is_filled(in->data, FT_EAGER, 1));
	FT_CHECK(ft_get_status(pair.a).breaks <= 1);
}

static void bad_key(void)
{
	bad_key_among_others(FT_WRITE);
	bad_key_among_others(FT_READ);
}

/* The peer makes no progress, and then receives them all. */
static void bounded(void)
{
	struct ft_pair pair = ft_rdm_pair();
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_EAGER);
	struct ft_buf *in = ft_buf_open(pair.b->node, FT_EAGER);
	long heap = ft_measure_usage().heap;
	size_t resident;
	uint64_t count = 0;

	/* It takes packets in, and has nothing to acknowledge them on. */
	for (int i = 0; i < ft_iterations(40000); i++) {
		const struct ft_op *recv = ft_recv(pair.b, in, FT_EAGER);

		ft_send(pair.a, buf, FT_EAGER);
		ft_await(recv, 0);
	}
	FT_CHECK(ft_measure_usage().heap - heap < MOST_HELD);
	resident = ft_resident_memory();
	pair.b->node->paused = true;
	for (struct ft_wait quiet = { 0 }; ft_wait_more(&quiet, 200);) {
		while (!fi_inject(pair.a->ep, &count, sizeof(count),
				  pair.a->dest)) {
			quiet = (struct ft_wait){ 0 };
			count++;
		}
	}
	FT_EQ(fi_inject(pair.a->ep, &count, sizeof(count), pair.a->dest),
	      -FI_EAGAIN);
	/* A small message leaves most of a wide buffer untouched. */
	FT_CHECK(ft_measure_usage().heap - heap < 2 * MOST_HELD ||
		 ft_resident_memory() < resident + 2 * MOST_HELD);
	ft_break(pair.a);
	pair.b->node->paused = false;
	for (uint64_t i = 0; i < count; i++) {
		ft_await(ft_recv(pair.b, in, sizeof(i)), 0);
		FT_OK(memcmp(in->data, &i, sizeof(i)));
	}
	ft_carry_on(pair);
}

static unsigned long long packets_sent(void)
{
	unsigned long long total = 0;
	char text[32];
	FILE *file;

	for (int fd = 0; fd < 128 && ft_provider_has("tcp"); fd++) {
		struct tcp_info info = { 0 };
		socklen_t size = sizeof(info);

		getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
		total += info.tcpi_segs_out;
	}
	if (ft_provider_has("tcp"))
		return total;
	file = fopen("/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts",
		     "r");
	if (!file)
		ft_skip("only Soft-RoCE's packets are counted");
	FT_CHECK(fgets(text, sizeof(text), file));
	fclose(file);
	return strtoull(text, NULL, 10);
}

/* A wildcard receive keeps the timers running, and depends on no peer. */
static void idle(void)
{
	unsigned long long before;
	struct ft_pair pair;

	ft_setting("KEEPALIVE", "200ms");
	pair = ft_rdm_pair();
	ft_post_unmatched(pair.a, FT_TRECV, FT_EAGER);
	ft_post_unmatched(pair.b, FT_TRECV, FT_EAGER);
	ft_carry_on(pair);
	ft_progress_for(1000);
	before = packets_sent();
	ft_progress_for(1500);
	FT_CHECK(before);
	FT_EQ(packets_sent(), before);
}

static void counted(void)
{
	struct ft_pair pair;
	const char *said;

	ft_setting("SUMMARY", "1");
	FT_OK(setenv("FI_LOG_LEVEL", "warn", 1));
	pair = ft_rdm_pair();
	ft_capture_start();
	for (uint64_t i = 1; i <= 3; i++) {
		ft_break(pair.a);
		ft_await_resumes(pair.a, i);
		ft_await_resumes(pair.b, i);
	}
	FT_EQ(ft_get_status(pair.a).breaks, 3);
	FT_EQ(ft_get_status(pair.b).breaks, 3);
	FT_EQ(ft_get_counts(pair.a).peers_lost, 0);
	ft_ep_close(pair.a);
	ft_progress_for(100);
	ft_ep_close(pair.b);
	said = ft_capture_stop();
	FT_EQ(ft_occurrences(said, "; resuming\n"), 6);
	FT_EQ(ft_occurrences(said, " resumed after "), 6);
	FT_EQ(ft_occurrences(said, " canceled=0 breaks=3 resumes=3\n"), 2);
}

static const struct ft_case cases[] = {
	{ "midway", midway, .types = FT_RDM },
	{ "accept_unread", accept_unread, .types = FT_RDM },
	{ "with_itself", with_itself, .types = FT_RDM },
	{ "wakes_sleeper", wakes_sleeper, .types = FT_RDM },
	{ "bad_key", bad_key, .types = FT_RDM },
	{ "bounded", bounded, .types = FT_RDM },
	{ "idle", idle, FT_RDM, .fresh = true },
	{ "counted", counted, FT_RDM, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
