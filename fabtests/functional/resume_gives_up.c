/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * In an outage one end gives up and the other does not. No message may then
 * arrive twice, and a gap is told to both. loss_silent.sh provides the link.
 */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

#define MOST_MESSAGES 64
#define LAST UINT64_MAX

struct outcome {
	bool told;
	size_t count;
	uint64_t numbers[MOST_MESSAGES];
};

static const struct ft_config *config_at(const char *source, const char *outage)
{
	static struct ft_config config = { .caps = FI_MSG | FI_TAGGED |
						   FI_DIRECTED_RECV };

	ft_setting("KEEPALIVE", "1");
	ft_setting("OUTAGE", outage);
	config.source = source;
	return &config;
}

static void receive(struct ft_peer *parent, const char *outage)
{
	struct ft_ep *ep = ft_welcome(
		ft_node_open(config_at(getenv("LOSS_PEER_ADDRESS"), outage)),
		parent);
	struct ft_buf *buf = ft_buf_open(ep->node, sizeof(uint64_t));
	struct outcome outcome = { 0 };
	const struct ft_op *witness;
	uint64_t number = 0;

	ft_ping_recv(ep);
	witness = ft_post_unmatched(ep, FT_DIRECTED_RECV, FT_SMALL);
	while (number != LAST) {
		ft_await(ft_recv(ep, buf, buf->size), 0);
		memcpy(&number, buf->data, sizeof(number));
		FT_CHECK(outcome.count < MOST_MESSAGES);
		outcome.numbers[outcome.count++] = number;
	}
	outcome.told = witness->done && witness->result.err;
	ft_peer_send(parent, &outcome, sizeof(outcome));
	ft_peer_barrier(parent);
}

/* Returns how many errors came before it was accepted. */
static int inject(struct ft_ep *ep, uint64_t number)
{
	int errors = -1;
	ssize_t ret;

	do {
		FT_UNTIL((ret = fi_inject(ep->ep, &number, sizeof(number),
					  ep->dest)) != -FI_EAGAIN);
		FT_CHECK(++errors < 3);
	} while (ret);
	return errors;
}

/* Messages 2 and 3 are accepted while the link is down. */
static void send_across_outage(const char *outage)
{
	struct ft_peer *peer;
	struct outcome outcome;
	struct ft_ep *ep;
	const char *said;
	int errors;

	ft_need_two_hosts();
	ft_set_link("mend");
	peer = ft_peer_start();
	ep = ft_lone_ep(config_at(NULL, outage));
	ft_join(ep, peer);
	ft_ping_send(ep);
	FT_OK(inject(ep, 1));
	ft_progress_for(300);
	ft_set_link("cut");
	FT_OK(inject(ep, 2) + inject(ep, 3));
	ft_capture_start();
	ft_break(ep);
	ft_progress_for(ft_iterations(9) * 1000);
	ft_set_link("mend");
	errors = inject(ep, 4) + inject(ep, LAST);
	said = ft_capture_stop();
	ft_peer_recv(peer, &outcome, sizeof(outcome));
	FT_EQ(outcome.count, 3);
	FT_CHECK(outcome.numbers[0] == 1 && outcome.numbers[1] == 4);
	FT_CHECK(outcome.told);
	FT_EQ(ft_occurrences(said, "may be lost"), 1);
	FT_EQ(ft_get_counts(ep).peers_lost, 1);
	FT_EQ(errors, 1);
	ft_peer_barrier(peer);
}

static void patient_receiver(struct ft_peer *parent)
{
	receive(parent, "0");
}

static void impatient_receiver(struct ft_peer *parent)
{
	receive(parent, "2");
}

static void sender_gives_up(void)
{
	send_across_outage("2");
}

static void receiver_gives_up(void)
{
	send_across_outage("0");
}

static const struct ft_case cases[] = {
	{ "sender_gives_up", sender_gives_up, FT_RDM,
	  .peer = patient_receiver },
	{ "receiver_gives_up", receiver_gives_up, FT_RDM,
	  .peer = impatient_receiver },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
