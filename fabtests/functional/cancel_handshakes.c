/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Handshakes that a real peer makes only after an outage. A MSG endpoint plays
 * its rxm, and so can keep a connection open that should have died.
 */
#include <netinet/in.h>
#include <string.h>

#include "rdm/wire.h"
#include "stuck.h"

#define NO_FLOW_CONTROL 2
/* Longer than the layer waits for a peer to give a connection up. */
#define PATIENCE_MS 2500

struct scene {
	struct ft_ep *ep;
	struct ft_node *actor;
	struct ft_name actor_name;
	struct ft_transfer send;
	struct settle_connect_data heard;
	struct ft_ep *first;
};

/* Tries to send until the actor has a request, and notes its data. */
static struct fi_info *next_request(struct scene *s)
{
	_Alignas(struct fi_eq_cm_entry) char buf[256];
	const struct fi_eq_cm_entry *entry = (void *)buf;
	uint32_t event;

	FT_UNTIL((FT_CHECK(!ft_try_post(s->ep, &s->send)),
		  fi_eq_read(s->actor->eq, &event, buf, sizeof(buf), 0) > 0 &&
			  event == FI_CONNREQ));
	memcpy(&s->heard, entry->data, sizeof(s->heard));
	return entry->info;
}

/* Frees info. */
static struct ft_ep *open_actor_ep(struct ft_node *actor, struct fi_info *info)
{
	struct ft_ep *ep = ft_ep_open(actor);

	ft_ep_close(ep);
	FT_OK(fi_endpoint(actor->domain, info, &ep->ep, ep));
	fi_freeinfo(info);
	FT_OK(fi_ep_bind(ep->ep, &actor->eq->fid, 0));
	FT_OK(fi_ep_bind(ep->ep, &actor->tx_cq->fid, FI_TRANSMIT | FI_RECV));
	FT_OK(fi_enable(ep->ep));
	return ep;
}

/* Connects to the actor, and returns a send that it will never answer. */
static const struct ft_op *open_scene(struct scene *s)
{
	const uint8_t answer[sizeof(struct settle_accept_data)] = {
		[4] = 1, /* the process id */
		[12] = NO_FLOW_CONTROL,
	};

	s->ep = ft_ep_open(ft_node_open(NULL));
	ft_opts.type = FI_EP_MSG;
	s->actor = ft_node_open(&(struct ft_config){
		.provider = ft_provider_has("verbs") ? "verbs" : "tcp" });
	ft_opts.type = FI_EP_RDM;
	s->actor_name = ft_listen(s->actor);
	ft_aim(s->ep, &s->actor_name);
	s->send = (struct ft_transfer){
		.kind = FT_TSEND,
		.buf = ft_buf_open(s->ep->node, FT_RENDEZVOUS),
		.size = FT_RENDEZVOUS,
	};
	s->first = open_actor_ep(s->actor, next_request(s));
	FT_OK(fi_accept(s->first->ep, answer, sizeof(answer)));
	FT_UNTIL((ft_poll_eq(s->actor), s->first->connected));
	return ft_post(s->ep, &s->send);
}

static bool is_let_in(struct scene *s)
{
	const struct ft_name name = ft_name_of(&s->ep->ep->fid);
	struct ft_ep *ep =
		open_actor_ep(s->actor, ft_info_towards(s->actor, &name));

	FT_OK(fi_connect(ep->ep, &name, &s->heard, sizeof(s->heard)));
	FT_UNTIL((ft_poll_eq(s->actor), ep->connected || ep->cm_error));
	if (!ep->connected) {
		ft_ep_close(ep);
		ft_progress_for(50);
	}
	return ep->connected;
}

/* The old connection first gets a moment to deliver what it still holds. */
static void restart_while_connected(void)
{
	struct scene s;
	const struct ft_op *send = open_scene(&s);
	struct sockaddr_in address;

	memcpy(&address, &s.actor_name, sizeof(address));
	s.heard.port = ntohs(address.sin_port);
	s.heard.id = (uint64_t)2 << 32;
	FT_CHECK(!is_let_in(&s) && !send->done);
	FT_UNTIL(is_let_in(&s));
	ft_await(send, FI_ECONNRESET);
}

/* Returns the process id in the request. */
static uint64_t answer_already_connected(struct scene *s)
{
	const uint8_t answer[8] = { SETTLE_CM_VERSION, SETTLE_REJECT_ALREADY };
	struct fi_info *request = next_request(s);

	FT_OK(fi_reject(s->actor->pep, request->handle, answer,
			sizeof(answer)));
	fi_freeinfo(request);
	return s->heard.id >> 32;
}

/*
 * Only another process id makes rxm give up a connection. Over tcp it has heard
 * of the end, and would lose what it has yet to read.
 */
static void already_connected_for_ever(void)
{
	struct scene s;
	const struct ft_op *send = open_scene(&s);
	const uint64_t pid = s.heard.id >> 32;

	ft_ep_close(s.first);
	ft_await(send, FI_ECONNRESET);
	FT_EQ(answer_already_connected(&s), pid);
	if (ft_provider_has("verbs")) {
		FT_UNTIL(answer_already_connected(&s) != pid);
		return;
	}
	for (struct ft_wait wait = { 0 }; ft_wait_more(&wait, PATIENCE_MS);)
		FT_EQ(answer_already_connected(&s), pid);
}

static const struct ft_case cases[] = {
	{ "restart_while_connected", restart_while_connected, .types = FT_RDM },
	{ "already_connected_for_ever", already_connected_for_ever,
	  .types = FT_RDM },
};

int main(int argc, char **argv)
{
	return ft_cancel_main(argc, argv, cases, FT_COUNT(cases));
}
