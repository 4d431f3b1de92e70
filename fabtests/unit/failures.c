/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Each of the layer's allocations fails in turn, and each call that it makes to
 * the provider, through a tour of all that an endpoint does. The model demands
 * a clear error, no leak and no lost operation. With -I, that many random
 * sequences take the tours' place.
 */
#include <stdio.h>

#include "model/model.h"
#include "runner.h"

/* A run polls thousands of times; later failures would show nothing new. */
#define POLLS_TO_FAIL 40

#define MSG_TOUR                                                              \
	"open.0.1,open.1.2,post.0.0.7,post.0.5.1,post.1.1,post.1.4,post.1.2," \
	"complete.0,complete.1.1.2,stray.0.1.1,drain,cancel.3,cancel,"        \
	"deadline.1,time.6,drain,lose.1,events,settle,post.0.3,close.0,"      \
	"open.0,post.0.1,shutdown.0,post.1.0"

#define RDM_TOUR                                                         \
	"open.0.1,open.1.2,recv.1.0.1,recv.1.0.2,multi_recv.1,"          \
	"send.1.3.1,send.1.2,send.3.3.2,access.1.3,access.1.1,progress," \
	"send.1.3.2,recv.0.1.1,cancel,cancel_all.0,time.6,progress,"     \
	"time.3,progress,send.1.3.1,send.3.5,recv.0.1.2,move_all,"       \
	"send.0.3,close.1,settle,recv.0.3"

static const char *const msg_tours[] = {
	"msg,sleeps,two_cqs,counter," MSG_TOUR,
	"msg,verbs,srx,selective,unlocked,sleeps," MSG_TOUR,
	/* verbs has no event of its own for a cut. */
	"msg,verbs,open,post,cancel,settle",
	/* Only tcp is asked to withdraw a receive. */
	"msg,open,post.0.4,cancel,settle",
};

static const char *const rdm_tours[] = {
	"rdm,srx,sleeps,one_domain,counter," RDM_TOUR,
	"rdm,verbs,registers,one_domain," RDM_TOUR,
	/* The layer registers for itself: to grow a pool, and for a receive. */
	"rdm,verbs,one_domain,open,open.1,access.1.3,send.1.3,recv.1,settle",
	"rdm,verbs,srx,by_write,one_domain," RDM_TOUR,
};

static struct {
	struct sequence tour;
	/* The step that injects the fault. Its first number varies. */
	char fault[32];
	unsigned int limit;
} sweep;

static bool choose_tour(int number)
{
	bool msg = ft_opts.type == FI_EP_MSG;

	if (ft_opts.iterations) {
		sequence_generate(&sweep.tour, msg ? &msg_world : &rdm_world,
				  (uint64_t)number + 1);
		return number < ft_opts.iterations;
	}
	if ((size_t)number == (msg ? FT_COUNT(msg_tours) : FT_COUNT(rdm_tours)))
		return false;
	sequence_parse(&sweep.tour, (msg ? msg_tours : rdm_tours)[number]);
	return true;
}

/* The tour, with this fault in place of any of its own. */
static void add_fault(struct sequence *sequence, unsigned int skip)
{
	char text[64];

	snprintf(text, sizeof(text), "%s,%s", sweep.tour.world->name,
		 sweep.fault);
	sequence_parse(sequence, text);
	sequence->steps->arguments[0] = skip;
	sequence->options = sweep.tour.options;
	for (size_t i = 0; i < sweep.tour.count; i++) {
		const struct step *step = &sweep.tour.steps[i];

		if (strcmp(step->verb->name, "starve") != 0 &&
		    strcmp(step->verb->name, "refuse") != 0)
			sequence->steps[sequence->count++] = *step;
	}
}

/* Run 0 has no fault. It shows how much of the shared file a run can need. */
static bool next_run(struct sequence *sequence, uint64_t number)
{
	static size_t extent;

	if (number == 1)
		extent = host_shared_extent();
	if (number > 1 && !ft_opts.iterations && host_shared_extent() > extent)
		FT_FAIL("an earlier run leaked a block of the shared file");
	add_fault(sequence, number ? (unsigned int)number - 1 : UINT32_MAX);
	return number < 2 || (model_faulted() && number <= sweep.limit);
}

static uint64_t run_sweep(unsigned int limit)
{
	sweep.limit = limit;
	/* The first and last runs meet no fault. */
	return search_run(&(struct search){ next_run, "run", 0 }) - 2;
}

static void sweep_allocations(const char *step)
{
	uint64_t count = 0;

	model_prepare();
	snprintf(sweep.fault, sizeof(sweep.fault), "%s", step);
	for (int tour = 0; choose_tour(tour); tour++)
		count += run_sweep(UINT32_MAX);
	FT_CHECK(count);
	printf("failed %llu allocations in turn\n", (unsigned long long)count);
}

static void one_allocation(void)
{
	sweep_allocations("starve.0.1");
}

/* From that one on, nothing is to be had, even for the close. */
static void all_allocations(void)
{
	sweep_allocations("starve.0.0");
}

/* One run, and a second to look at what it left, if a mapping failed in it. */
static bool mapping_run(struct sequence *sequence, uint64_t number)
{
	add_fault(sequence, number ? UINT32_MAX : sweep.limit);
	return !number || (number == 1 && host_mappings_failed);
}

/* A process maps its shared file once, early in its first open. */
static void mappings(void)
{
	const unsigned int allocations_to_first_queue = 20;
	uint64_t failed = 0;

	model_prepare();
	choose_tour(0);
	snprintf(sweep.fault, sizeof(sweep.fault), "starve.0.1.1");
	for (sweep.limit = 0; sweep.limit < allocations_to_first_queue;
	     sweep.limit++)
		failed +=
			search_run(&(struct search){ mapping_run, "run", 0 }) -
			1;
	/* memfd_create, ftruncate and mmap. */
	FT_CHECK(failed >= 3);
}

/* Returns the kinds of call that failed, a bit each. */
static unsigned int sweep_calls(uint64_t *count)
{
	unsigned int kinds = 0;

	for (int call = 0; call < SP_CALLS; call++) {
		bool polls = call == SP_READ_CQ || call == SP_READ_EQ;
		uint64_t failed;

		snprintf(sweep.fault, sizeof(sweep.fault), "refuse.0.%d",
			 call + 1);
		failed = run_sweep(polls ? POLLS_TO_FAIL : UINT32_MAX);
		kinds |= failed ? 1U << call : 0;
		*count += failed;
	}
	return kinds;
}

static void one_call(void)
{
	/* From the start, those that no tour of this type can fail. */
	unsigned int kinds =
		ft_opts.type == FI_EP_MSG ?
			1U << SP_CONNECT :
			1U << SP_CLOSE | 1U << SP_CANCEL | 1U << SP_SHUTDOWN;
	uint64_t count = 0;

	model_prepare();
	for (int tour = 0; choose_tour(tour); tour++)
		kinds |= sweep_calls(&count);
	FT_CHECK(count);
	if (!ft_opts.iterations)
		FT_EQ(kinds, (1U << SP_CALLS) - 1);
	printf("failed %llu calls in turn\n", (unsigned long long)count);
}

static const struct ft_case cases[] = {
	{ .name = "one_allocation", .run = one_allocation },
	{ .name = "all_allocations", .run = all_allocations },
	{ .name = "mappings", .run = mappings },
	{ .name = "one_call", .run = one_call },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
