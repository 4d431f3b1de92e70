/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "faults.h"
#include "model.h"
#include "side.h"

static struct model *now;
static struct forecast *outlook;

static int index_of(const struct step *step)
{
	return (int)(step - now->steps);
}

static unsigned int traits_of(const struct step *step)
{
	const struct call *call = &step->call;

	return (call->tagged ? 0 : UNTAGGED) | (step->silent ? SILENT : 0) |

	       (call->flags & FI_MULTI_RECV ? MULTI : 0) |
	       (call->flags & FI_PEEK ? PEEK : 0) |
	       (call->flags & FI_CLAIM ? CLAIM : 0) |
	       (call->flags & FI_DISCARD ? DISCARD : 0) |
	       (call_injects(call) ? INJECTED : 0) |
	       (call->verb == RECV && step->peer != ANY_NODE ? DIRECTED : 0);
}

static unsigned int message_traits(const struct step *send)
{
	size_t size = send->call.span.size;
	unsigned int protocol = size > segment_limit() ? RENDEZVOUS : SEGMENTED;

	return (size <= eager_limit() ? EAGER : protocol) |
	       (send->call.flags & FI_REMOTE_CQ_DATA ? WITH_DATA : 0);
}

static struct event *foresee(const struct step *step, unsigned int situation)
{
	struct event *event = &outlook->events[outlook->count++];

	FT_CHECK(outlook->count <= MOST_EVENTS);
	*event = (struct event){ .situation = situation | traits_of(step),
				 .node = step->node,
				 .context = step->context,
				 .hidden = step->silent,
				 .entry.flags = call_flags(&step->call),
				 .source = ANY_NODE };
	outlook->situation |= event->situation;
	outlook->fatal |= stock_is_wrong(event->situation, F_FATAL);
	return event;
}

static void finish_send(const struct step *send)
{
	foresee(send, SENDING | message_traits(send));
	outlook->counts[send->node][SENT]++;
}

/* Only a rendezvous keeps its sender waiting. */
static void consume(struct step *send)
{
	send->state = OVER;
	if (message_traits(send) & RENDEZVOUS)
		finish_send(send);
}

static struct event *report(const struct step *receive, const struct step *send,
			    unsigned int situation)
{
	struct event *event =
		foresee(receive, situation | RECEIVING | message_traits(send));

	event->entry.flags |= send->call.flags & FI_REMOTE_CQ_DATA;
	event->entry.len = send->call.span.size;
	event->entry.data = send->call.data;
	event->entry.tag = send->call.tag;
	event->source = send->node;
	return event;
}

static void deliver(struct step *receive, struct step *send,
		    unsigned int situation)
{
	size_t room = receive->call.span.size - receive->used;
	bool truncated = send->call.span.size > room;
	struct event *event =
		report(receive, send, situation | (truncated ? TRUNCATED : 0));

	if (truncated) {
		event->entry.olen = event->entry.len - room;
		event->entry.len = room;
		event->entry.err = FI_ETRUNC;
		event->hidden = false;
	}
	event->bytes = receive->call.span;
	event->bytes.base += receive->used;
	event->origin = index_of(send);
	outlook->counts[receive->node]
		       [truncated ? RECEIVES_FAILED : RECEIVED]++;
	consume(send);
	receive->state = OVER;
	if (!(receive->call.flags & FI_MULTI_RECV))
		return;
	event->entry.buf = event->bytes.base;
	receive->used += event->entry.len;
	if (room - event->entry.len >= MIN_MULTI_RECV) {
		receive->state = POSTED;
		return;
	}
	event = foresee(receive, RELEASE | event->situation);
	event->entry.flags = FI_MULTI_RECV;
	event->hidden = false;
}

static bool matches(const struct step *receive, const struct step *send)
{
	return receive->node == send->peer &&
	       receive->call.tagged == send->call.tagged &&
	       (receive->peer == ANY_NODE || receive->peer == send->node) &&
	       !((receive->call.tag ^ send->call.tag) & ~receive->call.ignore);
}

static struct step *oldest_message(const struct step *receive)
{
	for (struct step *send = now->steps; send < receive; send++)
		if (send->state == WAITING && matches(receive, send))
			return send;
	return NULL;
}

static unsigned int rivalry(const struct step *send)
{
	bool directed = false, wildcard = false;
	unsigned int situation = 0;

	for (const struct step *receive = now->steps; receive < send;
	     receive++) {
		if (receive->state == POSTED && matches(receive, send)) {
			if ((directed || wildcard) &&
			    receive->call.flags & FI_MULTI_RECV)
				situation = AHEAD_OF_MULTI;
			wildcard |= receive->peer == ANY_NODE;
			directed |= receive->peer != ANY_NODE;
		}
	}
	return situation | (directed && wildcard ? RIVALS : 0);
}

static unsigned int waiting(const struct step *receive,
			    const struct step *oldest)
{
	for (const struct step *send = oldest; send < receive; send++)
		if (send->state == WAITING && matches(receive, send) &&
		    send->node != oldest->node)
			return UNEXPECTED | SOURCES;
	return UNEXPECTED;
}

static void take_send(struct step *send)
{
	send->state = WAITING;
	if (!(message_traits(send) & RENDEZVOUS))
		finish_send(send);
	for (struct step *receive = now->steps; receive < send; receive++) {
		if (receive->state == POSTED && matches(receive, send)) {
			deliver(receive, send, EXPECTED | rivalry(send));
			return;
		}
	}
}

static void take_receive(struct step *receive)
{
	struct step *send;

	receive->state = POSTED;
	while (receive->state == POSTED && (send = oldest_message(receive)))
		deliver(receive, send, waiting(receive, send));
	if (receive->state == POSTED)
		outlook->fatal |= stock_is_wrong(
			traits_of(receive) | STAYS_POSTED, F_FATAL);
}

static void take_peek(const struct step *peek)
{
	struct step *send = oldest_message(peek);

	if (!send) {
		struct event *event = foresee(peek, MISS);

		event->entry.err = FI_ENOMSG;
		event->entry.tag = peek->call.tag;
		return;
	}
	report(peek, send, waiting(peek, send));
	if (peek->call.flags & FI_DISCARD) {
		consume(send);
	} else if (peek->call.flags & FI_CLAIM) {
		send->state = CLAIMED;
		send->claimant = peek->context;
	}
}

static void take_claim(struct step *claim)
{
	struct step *send = now->steps;

	while (send->state != CLAIMED || send->claimant != claim->context)
		send++;
	if (claim->call.flags & FI_DISCARD) {
		report(claim, send, UNEXPECTED);
		consume(send);
	} else {
		deliver(claim, send, UNEXPECTED);
	}
}

static void take_cancel(struct step *receive)
{
	struct event *event = foresee(receive, CANCEL);

	event->entry.err = FI_ECANCELED;
	event->entry.flags |= receive->call.flags & FI_MULTI_RECV;
	event->entry.tag = receive->call.tag;
	event->hidden = false;
	outlook->counts[receive->node][RECEIVES_FAILED]++;
	receive->state = OVER;
}

static void take_rma(const struct step *step)
{
	struct event *event = foresee(step, RMA);

	event->bytes = step->call.verb == READ ? step->call.span : step->target;
	event->entry.len = step->call.span.size;
	event->origin = index_of(step);
	outlook->counts[step->node][SENT]++;
	if (!(step->call.flags & FI_REMOTE_CQ_DATA))
		return;
	event = foresee(step, REMOTE_WRITE);
	event->node = step->peer;
	event->context = -1;
	event->hidden = false;
	event->entry.flags = FI_RMA | FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA;
	event->entry.len = step->call.span.size;
	event->entry.data = step->call.data;
}

void model_take(struct model *model, const struct step *step,
		struct forecast *forecast)
{
	struct step *taken = &model->steps[model->count++];

	FT_CHECK(model->count <= MOST_STEPS);
	now = model;
	outlook = memset(forecast, 0, sizeof(*forecast));
	*taken = *step;
	if (!step->cancels) {
		outlook->situation = traits_of(step);
		outlook->fatal = stock_is_wrong(traits_of(step), F_FATAL);
	}
	if (step->cancels)
		take_cancel(&model->steps[step->context]);
	else if (step->call.verb == SEND)
		take_send(taken);
	else if (step->call.verb != RECV)
		take_rma(taken);
	else if (step->call.flags & FI_PEEK)
		take_peek(taken);
	else if (step->call.flags & FI_CLAIM)
		take_claim(taken);
	else
		take_receive(taken);
}
