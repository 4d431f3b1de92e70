/* SPDX-License-Identifier: BSD-2-Clause */
/* What no known release of libfabric does, but a later one may. */
#include "model/directed.h"
#include "runner.h"

#define ERROR_TEXT "the provider's own words"

/* The actors' slots. */
enum {
	CONNECTS,
	ACCEPTS
};

/* Whose rxm sends more connection data than we know. */
static unsigned int odd_slot;
static struct fi_ops_cm tapped_cm, longer_cm;
static int (*tapped_control)(struct fid *fid, int command, void *arg);

static int connect_with_more(struct fid_ep *ep, const void *addr,
			     const void *data, size_t size)
{
	char longer[SP_CM_DATA] = { 0 };

	memcpy(longer, data, size);
	return tapped_cm.connect(ep, addr, longer, size + sizeof(uint64_t));
}

static int accept_with_more(struct fid_ep *ep, const void *data, size_t size)
{
	char longer[SP_CM_DATA] = { 0 };

	memcpy(longer, data, size);
	return tapped_cm.accept(ep, longer, size + sizeof(uint64_t));
}

/* The tap installs its table during the enable, and ours goes on top. */
static int enable_and_lengthen(struct fid *fid, int command, void *arg)
{
	struct fid_ep *ep = (struct fid_ep *)fid;

	FT_EQ(command, FI_ENABLE);
	FT_OK(tapped_control(fid, command, arg));
	longer_cm = tapped_cm = *ep->cm;
	if (odd_slot == CONNECTS)
		longer_cm.connect = connect_with_more;
	else
		longer_cm.accept = accept_with_more;
	ep->cm = &longer_cm;
	return 0;
}

static void get_between_rxm_and_tap(struct sp_ep *ep)
{
	tapped_control = ep->fid.fid.ops->control;
	ep->fid.fid.ops->control = enable_and_lengthen;
}

static bool promises(unsigned int slot, uint64_t promise)
{
	struct fi_settle_status status = { .size = sizeof(status) };
	struct actor *actor = model.actors[slot];

	FT_OK(actor->extension->status(actor->ep, &status));
	return status.promises & promise;
}

/* Traffic and close must still work. */
static void expect_step_back(unsigned int slot)
{
	given("rdm,verbs,open,open.1");
	FT_CHECK(promises(slot, FI_SETTLE_PEER_LOSS));
	odd_slot = slot;
	sp_script.bound = get_between_rxm_and_tap;
	then("send.1,send.1.3,recv.1,recv.1,settle");
	FT_EQ(count_results(0), 4);
	FT_CHECK(!promises(slot, FI_SETTLE_PEER_LOSS));
	FT_CHECK(promises(slot, FI_SETTLE_CLOSE));
	FT_CHECK(promises(!slot, FI_SETTLE_PEER_LOSS));
	then(slot == CONNECTS ? "send.1,recv,close.0.1" :
				"send.3,recv.1,close.1.1");
	expect_at_end(FI_ECANCELED, 2);
}

static void longer_connect_data(void)
{
	expect_step_back(CONNECTS);
}

static void longer_accept_data(void)
{
	expect_step_back(ACCEPTS);
}

static struct fi_cq_err_entry fail_a_send(void *room, size_t size)
{
	struct fi_cq_err_entry error = { .err_data = room,
					 .err_data_size = size };

	then("post,complete.0.0.1");
	reader_read_error(model.actors[0]->readers[0], &error);
	return error;
}

static void error_data(void)
{
	char room[2 * sizeof(ERROR_TEXT)] = { 0 };
	struct fi_cq_err_entry error;

	given("msg,open");
	sp_script.error_text = ERROR_TEXT;
	FT_EQ(fail_a_send(room, 3).err_data_size, 3);
	FT_OK(strcmp(room, "the"));
	FT_EQ(fail_a_send(room, sizeof(room)).err_data_size,
	      sizeof(ERROR_TEXT));
	FT_OK(strcmp(room, ERROR_TEXT));

	error = fail_a_send(NULL, 0);
	FT_EQ(error.err_data_size, sizeof(ERROR_TEXT));
	FT_OK(strcmp(error.err_data, ERROR_TEXT));

	sp_script.error_text = NULL;
	error = fail_a_send(NULL, 0);
	FT_CHECK(!error.err_data && !error.err_data_size);
	expect_at_end(FI_EIO, 4);
}

static const struct ft_case cases[] = {
	{ .name = "longer_connect_data", .run = longer_connect_data },
	{ .name = "longer_accept_data", .run = longer_accept_data },
	{ .name = "error_data", .run = error_data },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
