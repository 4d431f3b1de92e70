/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: mock DAMAGE [NAME]
 *
 * Poses as a protected process, with a state file made by hand: a send to each
 * of 20 peers. Prints its pid, and stays until its input ends.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "status/layout.h"
#include "check.h"
#include "track/queue.h"

#define SENDS 20
#define NOISY_ENDPOINTS 200
#define BUSY_ENDPOINTS 40

struct busy {
	struct settle_queue sends;
	struct settle_op send;
};

static struct state {
	struct settle_status_header header;
	struct settle_ep_status status;
	struct settle_queue sends;
	struct settle_queue receives;
	struct settle_op ops[SENDS];
	struct settle_ep_status more[NOISY_ENDPOINTS];
	struct busy busy[BUSY_ENDPOINTS];
} state;
static struct settle_op outside;

static void build(const char *name)
{
	memcpy(state.header.magic, SETTLE_STATUS_MAGIC,
	       sizeof(state.header.magic));
	state.header.version = SETTLE_STATUS_VERSION;
	state.header.endpoints = &state.status;
	state.header.segment_count = 1;
	state.header.segments[0] =
		(struct settle_segment){ (uintptr_t)&state, 0, sizeof(state) };
	state.status = (struct settle_ep_status){ .sends = &state.sends,
						  .receives = &state.receives,
						  .serial = 1,
						  .type = FI_EP_RDM };
	snprintf(state.status.provider, sizeof(state.status.provider), "%s",
		 name);
	state.sends.stamped.first = state.ops;
	state.sends.counts.posted = SENDS;
	for (int i = 0; i < SENDS; i++) {
		state.ops[i].prev = i ? &state.ops[i - 1] : NULL;
		state.ops[i].next = i + 1 < SENDS ? &state.ops[i + 1] : NULL;
		state.ops[i].queue = &state.sends;
		state.ops[i].kind = i % SETTLE_KINDS;
		state.ops[i].state = SETTLE_OP_STAMPED;
		state.ops[i].addr = i;
	}
	state.ops[1].state |= SETTLE_OP_CANCELED;
	state.ops[2].state |= SETTLE_OP_EXPIRED;
	state.ops[3].state |= SETTLE_OP_LOST;
}

/* Endpoints that are properly linked, and otherwise noise. */
static void add_noise(void)
{
	unsigned char *bytes = (unsigned char *)state.more;
	struct settle_ep_status *before = &state.status;
	unsigned int seed = 1;

	for (size_t i = 0; i < sizeof(state.more); i++)
		bytes[i] = rand_r(&seed);
	for (int i = 0; i < NOISY_ENDPOINTS; i++) {
		state.more[i].own_name.family = i % 32;
		state.more[i].prev = before;
		before->next = &state.more[i];
		before = before->next;
	}
}

/* Endpoints with one send each. */
static void add_busy(void)
{
	struct settle_ep_status *before = &state.status;

	for (int i = 0; i < BUSY_ENDPOINTS; i++) {
		struct busy *busy = &state.busy[i];

		busy->send = (struct settle_op){ .queue = &busy->sends,
						 .state = SETTLE_OP_STAMPED };
		busy->sends.stamped.first = &busy->send;
		state.more[i] = *before;
		state.more[i].serial++;
		state.more[i].sends = &busy->sends;
		state.more[i].prev = before;
		before->next = &state.more[i];
		before = before->next;
	}
}

/* Returns how much of the state to write. */
static size_t damage(const char *how)
{
	if (!strcmp(how, "empty"))
		return 0;
	if (!strcmp(how, "short_header"))
		return sizeof(state.header) / 2;
	if (!strcmp(how, "short_list"))
		return offsetof(struct state, ops[SENDS / 2]);

	if (!strcmp(how, "magic")) {
		state.header.magic[0]++;
	} else if (!strcmp(how, "version")) {
		state.header.version = 999;
		strcpy(state.header.release, "9.9\033[2J");
	} else if (!strcmp(how, "segments")) {
		state.header.segment_count = UINT64_MAX;
	} else if (!strcmp(how, "loop")) {
		state.ops[SENDS - 1].next = state.ops;
		state.ops[0].prev = &state.ops[SENDS - 1];
	} else if (!strcmp(how, "endpoint_loop")) {
		state.status.next = &state.status;
	} else if (!strcmp(how, "pointer")) {
		state.ops[4].next = &outside;
	} else if (!strcmp(how, "kind")) {
		state.ops[4].kind = SETTLE_KINDS;
	} else if (!strcmp(how, "noise")) {
		add_noise();
	} else if (!strcmp(how, "busy")) {
		add_busy();
	} else if (!strcmp(how, "dgram")) {
		state.status.type = FI_EP_DGRAM;
	} else {
		FT_CHECK(!strcmp(how, "none"));
	}
	return sizeof(state);
}

int main(int argc, char **argv)
{
	const char *name = argc > 2 ? argv[2] : "mock";
	int fd = memfd_create(SETTLE_STATUS_FILE, 0);
	size_t size;

	FT_CHECK(argc > 1);
	FT_OK(prctl(PR_SET_NAME, name));
	build(name);
	size = damage(argv[1]);
	FT_EQ(write(fd, &state, size), size);
	printf("%d\n", getpid());
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return 0;
}
