/* SPDX-License-Identifier: BSD-2-Clause */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fabtest.h"

#define SAMPLES_ASLEEP 10

static struct ft_op *read_blocking(struct ft_node *node)
{
	struct fi_cq_tagged_entry entry = { 0 };
	ssize_t ret = fi_cq_sread(node->rx_cq, &entry, 1, NULL, -1);

	return ft_record_read(node, node->rx_cq, ret, &entry);
}

static struct ft_op *read_or_poll(struct ft_node *node)
{
	struct ft_op *op = ft_read_one(node, node->rx_cq);
	struct pollfd watch = { .events = POLLIN };
	struct fid *fid = &node->rx_cq->fid;

	if (op)
		return op;
	FT_OK(fi_control(fid, FI_GETWAIT, &watch.fd));
	if (!ft_trywait(node, fid))
		FT_EQ(poll(&watch, 1, -1), 1);
	return NULL;
}

static void *sleep_until_served(void *arg)
{
	struct ft_sleeper *sleeper = arg;
	struct ft_node *node = sleeper->node;

	sleeper->tid = gettid();
	if (sleeper->how == FT_ON_COUNTER) {
		sleeper->counter_result =
			fi_cntr_wait(node->rx_cntr, sleeper->wanted, -1);
	} else {
		for (size_t got = 0; got < sleeper->wanted;)
			if (sleeper->how == FT_IN_SREAD ? read_blocking(node) :
							  read_or_poll(node))
				got++;
	}
	sleeper->finished = true;
	return NULL;
}

static bool is_asleep(const struct ft_sleeper *sleeper)
{
	char text[256];
	FILE *file;

	FT_CHECK(!sleeper->finished);
	snprintf(text, sizeof(text), "/proc/self/task/%d/stat", sleeper->tid);
	file = fopen(text, "r");
	FT_CHECK(file);
	FT_CHECK(fgets(text, sizeof(text), file));
	fclose(file);
	return strstr(text, ") S ");
}

static bool stays_asleep(const struct ft_sleeper *sleeper)
{
	for (int i = 0; i < SAMPLES_ASLEEP; i++) {
		ft_sleep_ms(2);
		if (!sleeper->tid || !is_asleep(sleeper))
			return false;
	}
	return true;
}

void ft_sleeper_start(struct ft_sleeper *sleeper)
{
	sleeper->tid = 0;
	sleeper->finished = false;
	FT_OK(pthread_create(&sleeper->thread, NULL, sleep_until_served,
			     sleeper));
	FT_REPEAT((void)0, stays_asleep(sleeper));
}

void ft_sleeper_join(struct ft_sleeper *sleeper)
{
	FT_REPEAT((void)0, sleeper->finished);
	FT_OK(pthread_join(sleeper->thread, NULL));
}
