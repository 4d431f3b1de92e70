/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A mix is named ENDING.DELAY.PAYLOAD.RECEIVER. Each argument is a shell
 * pattern, and the mixes that match any of them are run.
 */
#include "rdm_survival.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const endings[] = { "close",	 "exit",  "rendezvous",
				       "midway", "write", "read" };
static const char *const delays[] = { "busy", "stopped", "late" };
static const char *const payloads[] = { "eager", "segmented", "injected" };

static struct mix mix;

static void play(struct ft_peer *director)
{
	bool sends;

	/* Or libfabric 1.17 sends no segments over tcp. */
	if (mix.payload == SEGMENTED)
		FT_OK(setenv("FI_OFI_RXM_ENABLE_DYN_RBUF", "0", 1));
	ft_peer_recv(director, &sends, sizeof(sends));
	if (sends)
		play_sender(director, &mix);
	else
		play_receiver(director, &mix);
}

static struct ft_peer *cast(bool sends)
{
	struct ft_peer *peer = ft_peer_start();

	ft_peer_send(peer, &sends, sizeof(sends));
	return peer;
}

static void pass_card(struct ft_peer *from, struct ft_peer *to)
{
	struct card card;

	ft_peer_recv(from, &card, sizeof(card));
	ft_peer_send(to, &card, sizeof(card));
}

static void await_step(struct ft_peer *peer)
{
	char done;

	ft_peer_recv(peer, &done, 1);
}

static void cue(struct ft_peer *peer)
{
	ft_peer_send(peer, "", 1);
}

static void direct(void)
{
	struct ft_peer *sender = cast(true), *receiver = cast(false);
	size_t completed;

	pass_card(sender, receiver);
	pass_card(receiver, sender);
	await_step(sender);
	await_step(receiver);
	cue(receiver);
	await_step(receiver);
	if (mix.delay == STOPPED)
		ft_peer_stop(receiver);

	cue(sender);
	ft_peer_recv(sender, &completed, sizeof(completed));
	printf("%zu sends completed\n", completed);
	FT_CHECK(completed);
	if (mix.ending == EXITS)
		ft_peer_finish(sender);

	if (mix.delay == STOPPED)
		ft_peer_continue(receiver);
	cue(receiver);
	ft_peer_send(receiver, &completed, sizeof(completed));
	ft_peer_barrier(receiver);
	if (mix.ending != CLOSES && mix.ending != EXITS)
		ft_peer_barrier(sender);
}

/* False after the last one. */
static bool choose_mix(size_t index, char *name, size_t size)
{
	mix.stock_receiver = index % 2;
	index /= 2;
	mix.payload = index % FT_COUNT(payloads);
	index /= FT_COUNT(payloads);
	mix.delay = index % FT_COUNT(delays);
	index /= FT_COUNT(delays);
	if (index == FT_COUNT(endings))
		return false;
	mix.ending = index;
	snprintf(name, size, "%s.%s.%s.%s", endings[mix.ending],
		 delays[mix.delay], payloads[mix.payload],
		 mix.stock_receiver ? "stock" : "layered");
	return true;
}

static bool is_wanted(const char *name, int patterns)
{
	for (int i = 0; i < patterns; i++)
		if (!fnmatch(ft_opts.names[i], name, 0))
			return true;
	return !patterns;
}

int main(int argc, char **argv)
{
	char name[64];
	const struct ft_case test = {
		.name = name, .run = direct, .peer = play, .peers = 2
	};
	int patterns, matched = 0, failed = 0;

	ft_setting("CANCEL_GRACE", "100ms");
	ft_setting("KEEPALIVE", "200ms");
	ft_parse_options(argc, argv);
	patterns = ft_opts.name_count;
	ft_opts.name_count = 0;
	for (size_t i = 0; choose_mix(i, name, sizeof(name)); i++) {
		if (!is_wanted(name, patterns))
			continue;
		matched++;
		if (mix.stock_receiver)
			ft_need_stock();
		if (ft_opts.list)
			puts(name);
		else
			failed += ft_run_cases(&test, 1) != 0;
	}
	FT_CHECK(matched);
	return failed ? EXIT_FAILURE : 0;
}
