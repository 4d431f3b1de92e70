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

/* The provider may still use the buffers, so nothing can be reported yet. */
static void connection_will_not_close(void)
{
	given("rdm,no_sessions,verbs,open,open.1,send.1,recv.1,settle,access."
	      "1");
	sp_script.failing_calls = 1U << SP_CLOSE;
	sp_script.failure = -FI_EBUSY;
	sp_script.fault.count = UINT32_MAX;
	then("disconnect.1,drain,time.4,drain");
	FT_CHECK(sp_script.fault.hits);
	FT_EQ(count_results(NO_RESULT), 1);
	sp_script.fault.count = 0;
	then("time.4,drain");
	expect_at_end(FI_ECONNRESET, 1);
}

/* Its buffer has been overwritten by then, and the model checks the data. */
static void canceled_send_arrives(void)
{
	static const char *const starts[] = {
		"rdm,no_sessions,open,open.1,send.1.3",
		"rdm,no_sessions,by_write,open,open.1,send.1.3",
		"rdm,no_sessions,verbs,by_write,open,open.1,send.1.3",
	};

	for (size_t i = 0; i < FT_COUNT(starts); i++) {
		given(starts[i]);
		then("cancel,settle");
		FT_EQ(count_results(FI_ECANCELED), 1);
		then("recv.1,settle");
		expect_at_end(0, 1);
	}
}

/* verbs cannot move a key, so a late read costs the connection. */
static void canceled_send_is_revoked(void)
{
	given("rdm,no_sessions,verbs,open,open.1,send.1.3,cancel,settle,send.1,"
	      "recv.1.0.1,"
	      "send.1.0.1,settle");
	FT_EQ(count_results(FI_ECANCELED), 1);
	FT_EQ(count_results(0), 3);
	then("recv.1,settle");
	expect_at_end(FI_ECONNRESET, 1);
}

static void receive_for_lost_peer(void)
{
	given("rdm,open,open.1,send.1,recv.1,settle,close.1,settle,recv.0.1,"
	      "time.3,progress,open.1,settle");
	FT_EQ(count_results(NO_RESULT), 1);
	then("send.3,settle,close.1,settle,recv.0.1,settle");
	FT_EQ(count_results(0), 4);
	expect_at_end(FI_ECONNRESET, 1);
}

static void peers_retry_during_close(void)
{
	given("rdm,open,open.1,read,send.3.0.12,move_all");
	sp_script.retries = RETRIES;
	then("close.0.1");
	FT_CHECK(sp_script.retries < RETRIES);
	FT_CHECK(sp_script.retries > 0);
	model_end();
}

/* It may take effect during the removal, but not afterwards. */
static void atomic_unread_at_removal(void)
{
	fi_addr_t sender = 1;
	uint64_t sum;

	given("rdm,open,open.1,access.3.3,settle");
	FT_EQ(model.sites->target.sum, SUM_AT_START + 1);
	then("access.3.3,move_all");
	FT_CHECK(core_endpoint(3)->rx_cq->count);
	rdm_trouble(model.actors[0], sender);
	FT_OK(fi_av_remove(model.sites->av, &sender, 1, 0));
	sum = model.sites->target.sum;
	FT_CHECK(sum <= SUM_AT_START + 2);
	then("settle");
	FT_EQ(model.sites->target.sum, sum);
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

	given("rdm,open,open.1,send.1,progress,access.1");
	host_redirect(&import, 1);
	then("disconnect.3");
	FT_CHECK(sockets_asked);
	sockets_asked = 0;
	then("settle");
	FT_EQ(sockets_asked, 0);
	expect_at_end(FI_ECONNRESET, 1);
}

static const struct ft_case cases[] = {
	{ .name = "connection_will_not_close",
	  .run = connection_will_not_close },
	{ .name = "canceled_send_arrives", .run = canceled_send_arrives },
	{ .name = "canceled_send_is_revoked", .run = canceled_send_is_revoked },
	{ .name = "receive_for_lost_peer", .run = receive_for_lost_peer },
	{ .name = "peers_retry_during_close", .run = peers_retry_during_close },
	{ .name = "atomic_unread_at_removal", .run = atomic_unread_at_removal },
	{ .name = "no_search_after_shutdown", .run = no_search_after_shutdown },
};

int main(int argc, char **argv)
{
	FT_OK(setenv("FI_AV_REMOVE_CLEANUP", "1", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
