/* SPDX-License-Identifier: BSD-2-Clause */
/* What no known release of libfabric does, but a later one may. */
#include "model/directed.h"
#include "runner.h"

#define ERROR_TEXT "the provider's own words"

/* What follows the part that we know must be ignored. */
static void longer_connection_data(void)
{
	given("rdm,verbs,open,open.1");
	sp_script.more_cm_data = 24;
	then("send.1,send.1.3,recv.1,recv.1,settle");
	FT_EQ(count_results(0), 4);
	then("send.1.3,recv.0.1,progress,close.1,settle");
	expect_at_end(FI_ECONNRESET, 2);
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

/* Its entry must not end the next post, which takes the same place. */
static void refused_post_completes(void)
{
	given("msg,open");
	sp_script.completes_in_post = true;
	sp_script.fault.count = 1;
	sp_script.failing_calls = 1U << SP_POST;
	sp_script.failure = -FI_EIO;
	then("post");
	FT_EQ(sp_script.fault.hits, 1);
	sp_script.completes_in_post = false;
	then("post,drain,complete,drain");
	FT_EQ(count_results(FI_EIO), 0);
	expect_at_end(0, 1);
}

static const struct ft_case cases[] = {
	{ .name = "longer_connection_data", .run = longer_connection_data },
	{ .name = "error_data", .run = error_data },
	{ .name = "refused_post_completes", .run = refused_post_completes },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
