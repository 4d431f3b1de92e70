/* SPDX-License-Identifier: BSD-2-Clause */
/* Narrow moments in the end of an RDM connection, which chance seldom hits. */
#include <sys/socket.h>

#include "model/directed.h"
#include "model/rdm.h"
#include "runner.h"

/* Far more than a close has patience for. */
#define RETRIES 100000

static unsigned int sockets_asked;

/* Oldest first, listeners included. */
static struct sp_ep *core_endpoint(unsigned int index)
{
	struct sp_ep *ep;

	settle_list_for_each(&sp_endpoints, struct sp_ep, ep, link) {
		if (!index--)
			return ep;
	}
	FT_FAIL("the provider has too few endpoints");
}

/*
 * A message in pieces matches when only the receiving end has been flushed. A
 * spare completion of its reads does harm once rxm has reused its buffer, so a
 * peer's unexpected message follows: a post that connects fetches that early.
 */
static void loopback_half_flushed(void)
{
	struct sp_ep *sending, *receiving, *peer;

	given("rdm,verbs,open,open.1,send.0.4,send.3.0.1,progress,disconnect,"
	      "read,read");
	sending = core_endpoint(2);
	receiving = core_endpoint(3);
	peer = core_endpoint(4);
	while (sp_flush_one(receiving))
		continue;
	then("read,read,read,read");
	FT_CHECK(sending->stopped && sending->send_count);
	then("recv,recv,send.3.0.13");
	FT_CHECK(sp_move(peer, SP_MOVE_DATA));
	then("send.2.0.12,read,read,settle");
	FT_EQ(count_results(NO_RESULT), 1);
	expect_at_end(FI_ECONNRESET, 2);
}

/*
 * One connection's teardown empties the queue, and finds another's request.
 * With no memory to follow that, only a cut can tell its sender.
 */
static void cut_during_teardown(void)
{
	given("rdm,open,open.1,open.2,send.1,send.6,settle,send.6.3,move_all,"
	      "starve.0.1,disconnect.1,read");
	FT_EQ(host_shortage.hits, 1);
	then("settle");
	expect_at_end(FI_ECONNRESET, 1);
}

/* The provider peeks in a wait, which is how the tap learns of the request. */
static void peers_retry_during_close(void)
{
	struct fi_eq_cm_entry entry;
	uint32_t event;

	given("rdm,open,open.1,read,send.3.0.12,move_all");
	FT_EQ(fi_eq_read(&core_endpoint(0)->eq->eq, &event, &entry,
			 sizeof(entry), FI_PEEK),
	      sizeof(entry));
	FT_EQ(event, FI_CONNREQ);
	sp_script.retries = RETRIES;
	then("close.0.1");
	FT_CHECK(sp_script.retries < RETRIES);
	FT_CHECK(sp_script.retries > 0);
	model_end();
}

/* rxm meets it only after the close, and would apply it and reply. */
static void atomic_unread_at_removal(void)
{
	fi_addr_t sender = 1;

	given("rdm,open,open.1,access.3.3,settle");
	FT_EQ(model.sites->target.sum, SUM_AT_START + 1);
	then("access.3.3,move_all");
	FT_CHECK(core_endpoint(3)->rx_cq->count);
	rdm_trouble(model.actors[0], sender);
	FT_OK(fi_av_remove(model.sites->av, &sender, 1, 0));
	FT_EQ(model.sites->target.sum, SUM_AT_START + 1);
	then("settle");
	expect_at_end(FI_ECONNRESET, 1);
}

static int count_getsockname(int fd, struct sockaddr *name, socklen_t *size)
{
	sockets_asked++;
	return getsockname(fd, name, size);
}

/* The search asks every descriptor, so losing many peers would be quadratic. */
static void no_search_after_shutdown(void)
{
	static const struct host_import import = { "getsockname",
						   count_getsockname };

	if (FI_VERSION_GE(fi_version(), FI_VERSION(1, 18)))
		ft_skip("this tcp needs no search for its sockets");
	given("rdm,open,open.1,send.1.3,settle");
	host_redirect(&import, 1);
	then("disconnect.3,read.1,read.1");
	FT_CHECK(sockets_asked);
	sockets_asked = 0;
	then("settle");
	FT_EQ(sockets_asked, 0);
	expect_at_end(FI_ECONNRESET, 1);
}

static const struct ft_case cases[] = {
	{ .name = "loopback_half_flushed", .run = loopback_half_flushed },
	{ .name = "cut_during_teardown", .run = cut_during_teardown },
	{ .name = "peers_retry_during_close", .run = peers_retry_during_close },
	{ .name = "atomic_unread_at_removal", .run = atomic_unread_at_removal },
	{ .name = "no_search_after_shutdown", .run = no_search_after_shutdown },
};

int main(int argc, char **argv)
{
	FT_OK(setenv("FI_AV_REMOVE_CLEANUP", "1", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
