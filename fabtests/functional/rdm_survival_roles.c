/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <unistd.h>

#include "rdm_survival.h"

#define COUNT 100
#define DOOMED_TAG 0xd00d
#define QUIET_MS 60
/* Longer than the keepalive that the director sets. */
#define NAP_MS 250

static size_t message_size(const struct ft_ep *ep, const struct mix *mix)
{
	size_t limit = ep->node->info->tx_attr->inject_size;

	if (mix->payload == INJECTED)
		return limit < FT_EAGER ? limit : FT_EAGER;
	return mix->payload == EAGER ? 16000 : 20000;
}

static struct ft_ep *meet(struct ft_peer *director, struct ft_buf **region,
			  struct card *other)
{
	struct ft_config config = ft_rdm_config();
	struct ft_ep *ep = ft_lone_ep(&config);
	struct card own = { .name = ft_name_of(&ep->ep->fid) };

	/* Stock 2.0 gives no flags for a message that was unexpected. */
	ep->node->ledger.lenient = !ft_is_layered(ep);
	*region = ft_buf_open(ep->node, ft_stalling_size());
	own.region = (*region)->remote;
	ft_peer_send(director, &own, sizeof(own));
	ft_peer_recv(director, other, sizeof(*other));
	ft_aim(ep, &other->name);
	return ep;
}

/* Reports a step as done, and makes no progress until the next is due. */
static void pause_for(struct ft_peer *director)
{
	char cue;

	ft_peer_send(director, "", 1);
	FT_EQ(read(director->fd, &cue, 1), 1);
}

struct sender {
	struct ft_ep *ep;
	const struct mix *mix;
	bool layered;
	struct ft_buf *data;
	size_t size;
	size_t posted;
	/* NULL for an inject. */
	const struct ft_op *sends[COUNT];
};

static bool post_next(struct sender *s, bool injects)
{
	const struct ft_transfer t = { .kind = FT_TSEND,
				       .buf = s->data,
				       .offset = s->posted * s->size,
				       .size = s->size,
				       .tag = s->posted };
	ssize_t ret;

	if (!injects) {
		s->sends[s->posted] = ft_try_post(s->ep, &t);
		return s->sends[s->posted];
	}
	ret = fi_tinject(s->ep->ep, s->data->data + t.offset, t.size,
			 s->ep->dest, t.tag);
	FT_CHECK(!ret || ret == -FI_EAGAIN);
	return !ret;
}

/* Goes on until it is quiet: the transport may take fewer. */
static void post_up_to(struct sender *s, size_t count, bool injects)
{
	struct ft_wait quiet = { 0 };

	while (ft_wait_more(&quiet, QUIET_MS)) {
		while (s->posted < count && post_next(s, injects))
			s->posted++;
		if (ft_drain(s->ep->node))
			quiet = (struct ft_wait){ 0 };
	}
}

static size_t count_completed(const struct sender *s)
{
	size_t count = 0;

	for (size_t i = 0; i < s->posted; i++)
		if (!s->sends[i] ||
		    (s->sends[i]->done && !s->sends[i]->result.err))
			count = i + 1;
	return count;
}

/*
 * Stock rxm also drops injects at a close, unless a later send has completed.
 */
static void send_and_leave(struct sender *s, struct ft_peer *director)
{
	size_t completed;

	if (s->mix->payload == INJECTED) {
		post_up_to(s, COUNT / 2, true);
		FT_UNTIL(post_next(s, false));
		ft_await(s->sends[s->posted++], 0);
	} else {
		post_up_to(s, COUNT, false);
	}
	completed = count_completed(s);
	if (s->mix->ending == CLOSES)
		ft_ep_close(s->ep);
	ft_peer_send(director, &completed, sizeof(completed));
	if (s->mix->ending == EXITS)
		_exit(0);
	ft_peer_idle(director);
}

/* Half of the injects are queued behind the operation that is cancelled. */
static void send_and_cancel(struct sender *s, struct ft_peer *director,
			    const struct ft_op *doomed, struct ft_transfer *rma)
{
	bool injects = s->mix->payload == INJECTED;
	size_t completed;

	post_up_to(s, injects ? COUNT / 2 : COUNT * 3 / 5, injects);
	if (!doomed)
		doomed = ft_post(s->ep, rma);
	post_up_to(s, COUNT, injects);
	if (!doomed->done)
		fi_cancel(&s->ep->ep->fid, doomed->context);
	ft_progress_for(FT_PAST_GRACE_MS);
	completed = count_completed(s);
	ft_peer_send(director, &completed, sizeof(completed));
	ft_peer_barrier(director);
	/* With no layer, the run shows what stock delivers. */
	if (s->layered)
		FT_UNTIL(doomed->done);
}

void play_sender(struct ft_peer *director, const struct mix *mix)
{
	struct ft_transfer rma = { .kind = mix->ending == CANCELS_READ ?
						   FT_READ :
						   FT_WRITE,
				   .size = ft_stalling_size() };
	struct sender s = { .mix = mix };
	const struct ft_op *doomed = NULL;
	struct card receiver;

	s.ep = meet(director, &rma.buf, &receiver);
	s.layered = ft_is_layered(s.ep);
	rma.remote = receiver.region;
	s.size = message_size(s.ep, mix);
	s.data = ft_buf_open(s.ep->node, COUNT * s.size);
	for (size_t i = 0; i < COUNT; i++)
		ft_fill(s.data->data + i * s.size, s.size, i);
	ft_ping_send(s.ep);
	ft_ping_recv(s.ep);
	if (mix->ending == CANCELS_RENDEZVOUS || mix->ending == CANCELS_MIDWAY)
		doomed = ft_post_tagged(s.ep, FT_TSEND, rma.buf, DOOMED_TAG);
	ft_flush(s.ep, NULL);
	pause_for(director);
	if (mix->ending == CLOSES || mix->ending == EXITS)
		send_and_leave(&s, director);
	else
		send_and_cancel(&s, director, doomed, &rma);
	if (!s.layered)
		_exit(0);
}

static const struct ft_op *post_receives(struct ft_ep *ep, struct ft_buf *inbox)
{
	const struct ft_ledger *ledger = &ep->node->ledger;
	const struct ft_op *first = &ledger->ops[ledger->posted];
	struct ft_transfer t = { .kind = FT_DIRECTED_RECV,
				 .buf = inbox,
				 .size = inbox->size / COUNT };

	for (; t.tag < COUNT; t.tag++, t.offset += t.size)
		ft_post(ep, &t);
	return first;
}

/* Stock drops a half-read message if it hears of the sender's end meanwhile. */
static void use_patient_stock(void)
{
	ft_use_stock();
	FT_OK(setenv("FI_OFI_RXM_COMP_PER_PROGRESS", "1000", 1));
	FT_OK(setenv("FI_OFI_RXM_CQ_EQ_FAIRNESS", "1000", 1));
}

void play_receiver(struct ft_peer *director, const struct mix *mix)
{
	const struct ft_op *recvs = NULL;
	struct ft_buf *region, *inbox;
	size_t completed, size;
	struct card sender;
	struct ft_ep *ep;

	if (mix->stock_receiver)
		use_patient_stock();
	ep = meet(director, &region, &sender);
	FT_CHECK(!mix->stock_receiver || !ft_is_layered(ep));
	size = message_size(ep, mix);
	inbox = ft_buf_open(ep->node, COUNT * size);
	ft_ping_recv(ep);
	ft_ping_send(ep);
	ft_flush(NULL, ep);
	pause_for(director);

	if (mix->ending == CANCELS_MIDWAY)
		ft_post_tagged(ep, FT_TRECV, region, DOOMED_TAG);
	if (mix->delay != LATE)
		recvs = post_receives(ep, inbox);
	ft_progress_for(QUIET_MS);
	pause_for(director);

	FT_EQ(read(director->fd, &completed, sizeof(completed)),
	      sizeof(completed));
	ft_sleep_ms(NAP_MS);
	/* A byte sent to a closed socket makes the kernel drop the rest. */
	if (mix->ending != CLOSES && mix->ending != EXITS)
		ft_try_post(ep, &(struct ft_transfer){ .kind = FT_SEND,
						       .buf = region,
						       .size = 8 });
	if (!recvs) {
		ft_progress_for(QUIET_MS);
		recvs = post_receives(ep, inbox);
	}
	for (size_t i = 0; i < completed; i++) {
		ft_await(&recvs[i], 0);
		FT_CHECK(ft_is_filled(inbox->data + i * size, size, i));
	}
	ft_peer_barrier(director);
	/* Stock rxm cannot always close after a failure. */
	if (!ft_is_layered(ep))
		_exit(0);
}
