/* SPDX-License-Identifier: BSD-2-Clause */
/* tcp's own RDM protocol: full sockets, cancels in mid-frame, and settings. */
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fabtest.h"

#define MIB (1L << 20)
/* More than the layer copies of cancelled sends. */
#define UNCOPIED (300 * MIB)
#define FLOOD 100

static struct ft_pair stalled(void)
{
	const struct ft_config config = ft_rdm_config();

	return ft_stalled_pair(&config);
}

static void flood(struct ft_pair pair, enum ft_kind kind, size_t size,
		  size_t count)
{
	struct ft_buf *out = ft_filled_buf(pair.a, size, 1);

	for (size_t i = 0; i < count; i++)
		ft_post_tagged(pair.a, kind, out, 0);
	ft_progress_for(300);
}

static void flood_waits(enum ft_kind send, enum ft_kind recv, size_t size)
{
	struct ft_pair pair = ft_rdm_pair();
	struct ft_buf *in = ft_buf_open(pair.b->node, size);
	size_t count = FLOOD * MIB / size;

	flood(pair, send, size, count);
	FT_CHECK(ft_ledger_pending(&pair.a->node->ledger) > count / 2);
	for (size_t i = 0; i < count; i++) {
		ft_await(ft_post_tagged(pair.b, recv, in, 0), 0);
		FT_CHECK(ft_is_filled(in->data, size, 1));
		memset(in->data, 0, size);
	}
	ft_await_all(pair.a->node);
}

/* As on stock, a sender that is far ahead cannot fill the receiver's memory. */
static void floods_wait(void)
{
	flood_waits(FT_SEND, FT_RECV, MIB);
	flood_waits(FT_TSEND, FT_TRECV, FT_SEGMENTED);
}

static void awaited_flood_waits(void)
{
	struct ft_pair pair = ft_rdm_pair();

	ft_post_unmatched(pair.b, FT_DIRECTED_RECV, 8);
	flood(pair, FT_SEND, 32 * MIB, 11);
	FT_UNTIL(ft_ledger_pending(&pair.a->node->ledger) <= 4);
	ft_progress_for(300);
	FT_CHECK(ft_ledger_pending(&pair.a->node->ledger));
}

/* Stock holds 64 tagged messages of any size, and programs rely on that. */
static void tagged_overtakes(void)
{
	struct ft_pair pair = ft_rdm_pair();
	const struct ft_op *recv = ft_post_tagged(
		pair.b, FT_TRECV, ft_buf_open(pair.b->node, 8), FT_TAG);

	flood(pair, FT_TSEND, MIB, 64);
	ft_tsend_filled(pair.a, 8, FT_TAG, 1);
	ft_await(recv, 0);
}

/* The end of the stream is behind all that has not been read. */
static void loss_behind_flood(void)
{
	struct ft_pair pair = ft_rdm_pair();

	flood(pair, FT_SEND, MIB, FLOOD);
	ft_ep_close(pair.a);
	ft_await(ft_post_unmatched(pair.b, FT_DIRECTED_RECV, 8), FI_ECONNRESET);
}

/* One has begun, one has not, and a read has been asked for. */
static void cancels_spare_the_rest(void)
{
	struct ft_pair pair = stalled();
	struct ft_buf *out = ft_filled_buf(pair.a, ft_stalling_size(), 1);
	struct ft_buf *in = ft_buf_open(pair.b->node, out->size);
	struct ft_buf *source = ft_filled_buf(pair.b, FT_LARGE, 2);
	struct ft_buf *sink = ft_buf_open(pair.a->node, FT_LARGE);
	const struct ft_op *doomed[3], *spared;

	doomed[0] = ft_post(pair.a,
			    &(struct ft_transfer){ .kind = FT_READ,
						   .buf = sink,
						   .size = sink->size,
						   .remote = source->remote });
	doomed[1] = ft_post_tagged(pair.a, FT_TSEND, out, 1);
	doomed[2] = ft_tsend_filled(pair.a, FT_EAGER, 2, 3);
	spared = ft_tsend_filled(pair.a, FT_EAGER, 2, 4);
	for (size_t i = 0; i < FT_COUNT(doomed); i++)
		ft_cancel(pair.a, doomed[i]);
	for (size_t i = 0; i < FT_COUNT(doomed); i++)
		ft_await(doomed[i], FI_ECANCELED);
	memset(out->data, 0, out->size);

	pair.b->node->paused = false;
	ft_await(ft_post_tagged(pair.b, FT_TRECV, in, 1), 0);
	FT_CHECK(ft_is_filled(in->data, in->size, 1));
	ft_await(ft_post_tagged(pair.b, FT_TRECV, in, 2), 0);
	FT_CHECK(ft_is_filled(in->data, FT_EAGER, 4));
	ft_await(spared, 0);
	ft_carry_on(pair);
	FT_CHECK(ft_is_zero(sink->data, sink->size));
}

static struct ft_pair stalled_without_session(void)
{
	ft_setting("RESUME", "no");
	return stalled();
}

/* The connection has to end, but what has completed in either direction
 * arrives. */
static void cancel_of_huge_send(void)
{
	struct ft_pair pair = stalled_without_session();
	struct ft_buf *in_a = ft_buf_open(pair.a->node, FT_EAGER);
	struct ft_buf *in_b = ft_buf_open(pair.b->node, FT_EAGER);
	const struct ft_op *huge, *behind, *late;

	ft_await(ft_tsend_filled(pair.a, FT_EAGER, 1, 1), 0);
	huge = ft_post_unmatched(pair.a, FT_SEND, UNCOPIED);
	behind = ft_tsend_filled(pair.a, FT_EAGER, 2, 2);
	ft_cancel(pair.a, huge);
	ft_await(huge, FI_ECANCELED);
	ft_await(behind, FI_ECONNRESET);

	late = ft_tsend_filled(pair.b, FT_EAGER, 3, 3);
	pair.b->node->paused = false;
	ft_await(late, 0);
	ft_await(ft_post_tagged(pair.a, FT_TRECV, in_a, 3), 0);
	ft_await(ft_post_tagged(pair.b, FT_TRECV, in_b, 1), 0);
	FT_CHECK(ft_is_filled(in_a->data, FT_EAGER, 3) &&
		 ft_is_filled(in_b->data, FT_EAGER, 1));
	ft_await(ft_post_unmatched(pair.b, FT_RECV, FT_EAGER), FI_ECONNRESET);
	ft_progress_for(100);
	ft_carry_on(pair);
}

/* The peer is left with a request whose data is gone. */
static void cancel_of_huge_offer(void)
{
	const struct ft_op *huge;
	struct ft_pair pair;

	FT_OK(setenv("FI_TCP_MAX_SAVED_SIZE", "16384", 1));
	ft_setting("RESUME", "no");
	pair = ft_rdm_pair();
	huge = ft_post_unmatched(pair.a, FT_TSEND, UNCOPIED);
	ft_cancel(pair.a, huge);
	ft_await(huge, FI_ECANCELED);
	ft_carry_on(pair);
	ft_await(ft_post_tagged(pair.b, FT_TRECV, ft_buf_open(pair.b->node, 8),
				huge->tag),
		 FI_ECONNRESET);
}

static void remote_counters(void)
{
	const struct ft_config config = { .caps = FI_MSG | FI_RMA |
						  FI_RMA_EVENT };
	struct fi_cntr_attr attr = { .events = FI_CNTR_EVENTS_COMP };
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_EAGER);
	struct fid_cntr *reads, *writes;

	FT_OK(fi_cntr_open(pair.b->node->domain, &attr, &reads, NULL));
	FT_OK(fi_cntr_open(pair.b->node->domain, &attr, &writes, NULL));
	FT_OK(fi_ep_bind(pair.b->ep, &reads->fid, FI_REMOTE_READ));
	FT_OK(fi_ep_bind(pair.b->ep, &writes->fid, FI_REMOTE_WRITE));
	ft_post_remote(pair, FT_WRITE, buf);
	ft_post_remote(pair, FT_WRITE, buf);
	ft_await(ft_post_remote(pair, FT_READ, buf), 0);
	FT_EQ(fi_cntr_read(writes), 2);
	FT_EQ(fi_cntr_read(reads), 1);
	ft_ep_close(pair.b);
	FT_CLOSE(reads);
	FT_CLOSE(writes);
}

/* The reply is still in the owner's memory. */
static void read_counts_when_sent(void)
{
	const struct ft_config config = { .caps = FI_MSG | FI_RMA |
						  FI_RMA_EVENT };
	struct fi_cntr_attr attr = { .events = FI_CNTR_EVENTS_COMP };
	struct ft_pair pair = ft_pair_open(&config);
	struct fid_cntr *reads;
	const struct ft_op *read;

	FT_OK(fi_cntr_open(pair.b->node->domain, &attr, &reads, NULL));
	FT_OK(fi_ep_bind(pair.b->ep, &reads->fid, FI_REMOTE_READ));
	read = ft_post_remote(pair, FT_READ,
			      ft_buf_open(pair.a->node, ft_stalling_size()));
	pair.a->node->paused = true;
	ft_progress_for(50);
	FT_EQ(fi_cntr_read(reads), 0);
	pair.a->node->paused = false;
	ft_await(read, 0);
	FT_EQ(fi_cntr_read(reads), 1);
	ft_ep_close(pair.b);
	FT_CLOSE(reads);
}

/* As on stock: nobody reads the neighbour's queue, yet it accepts and answers.
 */
static void progress_is_shared(void)
{
	const struct ft_config config = { .caps = FI_MSG | FI_RMA,
					  .wait = FI_WAIT_UNSPEC };
	struct ft_ep *ep = ft_lone_ep(&config), *neighbour;
	struct ft_node *node = ep->node;
	struct pollfd wait = { .events = POLLIN };
	struct fi_cq_attr attr = { .format = FI_CQ_FORMAT_TAGGED };
	struct ft_buf *buf = ft_buf_open(node, 8);
	struct fid_cq *own = node->tx_cq, *other;
	const struct ft_op *read;
	struct ft_name name;

	FT_OK(fi_cq_open(node->domain, &attr, &other, NULL));
	node->tx_cq = node->rx_cq = other;
	neighbour = ft_ep_open(node);
	node->tx_cq = node->rx_cq = own;
	name = ft_name_of(&neighbour->ep->fid);
	ft_aim(ep, &name);
	FT_REPEAT((void)0,
		  (read = ft_try_post(ep, &(struct ft_transfer){
						  .kind = FT_READ,
						  .buf = buf,
						  .size = 8,
						  .remote = buf->remote })));
	FT_OK(fi_control(&own->fid, FI_GETWAIT, &wait.fd));
	/* The first timer would wake it too, but later. */
	for (; !read->done; ft_drain(node))
		FT_CHECK(ft_trywait(node, &own->fid) ||
			 poll(&wait, 1, 1500) == 1);
	FT_OK(read->result.err);
	ft_ep_close(neighbour);
	FT_CLOSE(other);
}

/* A program that gives no hints has FI_INJECT among its default flags. */
static void inject_by_default(void)
{
	const struct ft_config config = { .tx_op_flags = FI_INJECT };
	struct ft_pair pair = ft_pair_open(&config);

	ft_await(ft_send_filled(pair.a, FT_SEGMENTED, 1), 0);
}

static int port_of(const struct ft_ep *ep)
{
	struct ft_name name = ft_name_of(&ep->ep->fid);
	struct sockaddr_in address;

	memcpy(&address, name.bytes, sizeof(address));
	return ntohs(address.sin_port);
}

/* Below the ports that the kernel gives out. */
static void port_range(void)
{
	struct ft_node *node;
	struct fid_ep *third;
	int first;

	FT_OK(setenv("FI_TCP_PORT_LOW_RANGE", "21001", 1));
	FT_OK(setenv("FI_TCP_PORT_HIGH_RANGE", "21002", 1));
	node = ft_node_open(NULL);
	first = port_of(ft_ep_open(node));
	FT_CHECK(first == 21001 || first == 21002);
	FT_EQ(port_of(ft_ep_open(node)), 21001 + 21002 - first);
	FT_EQ(fi_endpoint(node->domain, node->info, &third, NULL),
	      -FI_EADDRNOTAVAIL);
}

static void no_descriptor_to_accept(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct rlimit limit, none;

	FT_OK(getrlimit(RLIMIT_NOFILE, &limit));
	FT_EQ(fi_inject(pair.a->ep, "", 1, pair.a->dest), -FI_EAGAIN);
	none = (struct rlimit){ 3, limit.rlim_max };
	ft_capture_start();
	FT_OK(setrlimit(RLIMIT_NOFILE, &none));
	ft_progress_for(100);
	FT_OK(setrlimit(RLIMIT_NOFILE, &limit));
	FT_EQ(ft_occurrences(ft_capture_stop(), "cannot accept a connection"),
	      1);
	ft_ping(pair.a, pair.b);
	ft_ping(ft_link(pair.b, pair.a->node), pair.b);
}

static const struct ft_case cases[] = {
	{ .name = "floods_wait", .run = floods_wait },
	{ .name = "awaited_flood_waits", .run = awaited_flood_waits },
	{ .name = "tagged_overtakes", .run = tagged_overtakes },
	{ .name = "loss_behind_flood", .run = loss_behind_flood },
	{ .name = "cancels_spare_the_rest", .run = cancels_spare_the_rest },
	{ "cancel_of_huge_send", cancel_of_huge_send, .fresh = true },
	{ "cancel_of_huge_offer", cancel_of_huge_offer, .fresh = true },
	{ .name = "remote_counters", .run = remote_counters },
	{ .name = "read_counts_when_sent", .run = read_counts_when_sent },
	{ .name = "progress_is_shared", .run = progress_is_shared },
	{ .name = "inject_by_default", .run = inject_by_default },
	{ "port_range", port_range, .fresh = true },
	{ "no_descriptor_to_accept", no_descriptor_to_accept, .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
