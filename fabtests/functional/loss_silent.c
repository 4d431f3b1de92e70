/* SPDX-License-Identifier: BSD-2-Clause */
/* A host that falls silent is lost; a process that is merely stopped is not. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

enum {
	SEND_TAG = 100,
	RECV_TAG
};

/* Twice what finite_retry.c, or tcp as silent.sh sets it, needs to give up. */
#define OUTAGE_MS 15000

static void set_link(const char *command)
{
	const char *script = getenv("TWO_HOSTS");
	int status;
	pid_t pid;

	if (!script)
		ft_skip("run this through silent.sh, inside contrib/guest");
	pid = ft_fork();
	if (!pid) {
		execl(script, script, command, NULL);
		_exit(EXIT_FAILURE);
	}
	FT_EQ(waitpid(pid, &status, 0), pid);
	FT_EQ(status, 0);
}

static struct puppet with_keepalive(const char *interval,
				    const struct ft_config *config)
{
	/* An earlier case may have left the link cut. */
	if (getenv("TWO_HOSTS"))
		set_link("mend");
	FT_OK(setenv("FI_OFI_SETTLE_KEEPALIVE", interval, 0));
	return puppet_connected(loss_ep_open(config));
}

/* Nothing is in flight when the link goes, so only a probe can find out. */
static void cut_while_waiting(void)
{
	struct puppet puppet = with_keepalive("1", NULL);
	const struct ft_op *wildcard, *recv, *send;

	wildcard = post_to(&puppet, FT_TRECV, FT_EAGER, RECV_TAG);
	recv = post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG);
	send = post_to(&puppet, FT_TSEND, FT_RENDEZVOUS, UNSENT_TAG);
	send_checked(&puppet, FT_EAGER, SEND_TAG);
	set_link("cut");
	ft_await(send, FI_EHOSTUNREACH);
	ft_await(recv, FI_EHOSTUNREACH);

	set_link("mend");
	send_checked(&puppet, FT_EAGER, SEND_TAG);
	puppet_post(&puppet, FT_TSEND, FT_EAGER, RECV_TAG);
	ft_await(wildcard, 0);
}

static void cut_in_flight(void)
{
	struct puppet puppet = with_keepalive("1", NULL);
	struct doomed doomed = { .puppet = &puppet };

	puppet_stall(&puppet);
	doom_before_death(&doomed);
	set_link("cut");
	doom_after_death(&doomed);
	await_doomed(&doomed, FI_EHOSTUNREACH);
}

static void cut_wakes_sleeper(void)
{
	const struct ft_config config = { .wait = FI_WAIT_UNSPEC };
	struct puppet puppet = with_keepalive("1", &config);
	struct ft_sleeper sleeper = { .node = puppet.ep->node, .wanted = 1 };
	const struct ft_op *recv =
		post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG);

	set_link("cut");
	ft_sleeper_start(&sleeper);
	ft_sleeper_join(&sleeper);
	FT_EQ(recv->result.err, FI_EHOSTUNREACH);
}

struct waiting {
	const struct ft_op *send;
	const struct ft_op *recv;
};

static struct waiting start_waiting(struct puppet *puppet)
{
	struct waiting waiting;

	ft_fill(puppet->buf->data, FT_RENDEZVOUS, SEND_TAG);
	waiting.send = post_to(puppet, FT_TSEND, FT_RENDEZVOUS, SEND_TAG);
	waiting.recv = post_to(puppet, FT_DIRECTED_RECV, FT_EAGER, RECV_TAG);
	await_arrival(puppet);
	ft_progress_for(300);
	return waiting;
}

static void finish_waiting(struct puppet *puppet, struct waiting waiting)
{
	FT_CHECK(!waiting.send->done && !waiting.recv->done);
	puppet_post(puppet, FT_TRECV, FT_RENDEZVOUS, SEND_TAG);
	ft_await(waiting.send, 0);
	puppet_await(puppet);
	puppet_post(puppet, FT_TSEND, FT_EAGER, RECV_TAG);
	ft_await(waiting.recv, 0);
	FT_CHECK(ft_is_filled(puppet->buf->data, FT_EAGER, RECV_TAG));
}

/* It lasts longer than the default interval and the retries together. */
static void outage_without_probes(void)
{
	struct puppet puppet = with_keepalive("0", NULL);
	struct waiting waiting = start_waiting(&puppet);

	set_link("cut");
	ft_progress_for(10000 + OUTAGE_MS);
	set_link("mend");
	finish_waiting(&puppet, waiting);
}

/* -I gives the seconds. */
static void stopped_peer(void)
{
	struct puppet puppet = with_keepalive("100ms", NULL);
	struct waiting waiting = start_waiting(&puppet);

	ft_peer_stop(puppet.process);
	ft_progress_for(ft_iterations(2) * 1000);
	ft_peer_continue(puppet.process);
	finish_waiting(&puppet, waiting);
	exercise(&puppet);
}

static const struct ft_case cases[] = {
	PUPPET_CASE(cut_while_waiting, FT_RDM, 1),
	PUPPET_CASE(cut_in_flight, FT_RDM, 1),
	PUPPET_CASE(cut_wakes_sleeper, FT_RDM, 1),
	PUPPET_CASE(outage_without_probes, FT_RDM, 1),
	PUPPET_CASE(stopped_peer, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
