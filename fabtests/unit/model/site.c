/* SPDX-License-Identifier: BSD-2-Clause */
/* Opening and closing the application's objects, any of which may fail. */
#include <dlfcn.h>
#include <stdio.h>

#include "model.h"
#include "fabric/domain.h"
#include "runner.h"

bool model_allows(ssize_t ret, const char *call)
{
	bool no_memory = ret == -FI_ENOMEM || ret == -FI_EAGAIN;

	if (!ret)
		return true;
	if (ret > 0 ||
	    !(sp_script.fault.hits || (host_shortage.hits && no_memory)))
		FT_FAIL("%s returned %zd (%s)", call, ret,
			fi_strerror((int)-ret));
	return false;
}

void close_for_sure(void *object)
{
	for (int tries = 0; object && !TRY(fi_close(object)); tries++)
		FT_CHECK(tries < 1000);
}

static struct fi_info *make_hints(void)
{
	bool rdm = model.world->type == FI_EP_RDM;
	struct fi_info *hints = fi_allocinfo();

	FT_CHECK(hints);
	FT_CHECK(asprintf(&hints->fabric_attr->prov_name, "%s%s%s",
			  has_option(OPTION_VERBS) ? "verbs" : "tcp",
			  rdm ? ";ofi_rxm" : "",
			  ft_provider_has("ofi_settle") ? ";ofi_settle" : "") >
		 0);
	hints->ep_attr->type = model.world->type;
	hints->caps = FI_MSG | FI_TAGGED | FI_RMA;
	if (rdm)
		hints->caps |= FI_ATOMIC | FI_DIRECTED_RECV | FI_MULTI_RECV;
	hints->domain_attr->threading =
		has_option(OPTION_UNLOCKED) ? FI_THREAD_DOMAIN : FI_THREAD_SAFE;
	hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
	hints->domain_attr->mr_mode =
		FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	if (has_option(OPTION_REGISTERS))
		hints->domain_attr->mr_mode |= FI_MR_LOCAL;
	return hints;
}

/* libfabric turns any provider's error into "no data". */
static bool find_provider(struct site *site)
{
	struct fi_info *hints = make_hints();
	int ret = fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints,
			     &site->info);

	fi_freeinfo(hints);
	if (!model_allows(ret == -FI_ENODATA ? -FI_ENOMEM : ret, "fi_getinfo"))
		return false;
	if (strcmp(site->info->fabric_attr->name, "scripted") != 0)
		FT_FAIL("libfabric did not load the scripted provider");
	return true;
}

static bool open_reader(struct site *site, struct reader *reader)
{
	struct fi_cq_attr attr = {
		.size = 64,
		.format = has_option(OPTION_CONTEXT_FORMAT) ?
				  FI_CQ_FORMAT_CONTEXT :
				  FI_CQ_FORMAT_TAGGED,
		.wait_obj =
			has_option(OPTION_SLEEPS) ? FI_WAIT_FD : FI_WAIT_NONE,
	};

	return TRY(fi_cq_open(site->domain, &attr, &reader->cq, NULL)) &&
	       (!has_option(OPTION_SLEEPS) ||
		TRY(fi_control(&reader->cq->fid, FI_GETWAIT, &reader->fd)));
}

/* The hook cannot fail a fabric: short of memory, it says that it is absent. */
static bool is_layered(struct site *site)
{
	Dl_info object;

	FT_CHECK(dladdr(site->domain->ops, &object));
	if (strstr(object.dli_fname, "/libofi_settle"))
		return true;
	if (!host_shortage.hits)
		FT_FAIL("the layer is not selected");
	return false;
}

/* Reaching the wrap by posting would take 2^38 operations on one entry. */
static void age_generations(struct site *site)
{
	settle_to_domain(site->domain)->pool.first_generation =
		-2 * SETTLE_WR_ID_GENERATION;
}

static bool open_domain(struct site *site)
{
	if (!find_provider(site) ||
	    !TRY(fi_fabric(site->info->fabric_attr, &site->fabric, NULL)) ||
	    !TRY(fi_domain(site->fabric, site->info, &site->domain, NULL)) ||
	    !is_layered(site))
		return false;
	if (has_option(OPTION_GENERATION_WRAP))
		age_generations(site);
	return true;
}

static bool open_queues(struct site *site)
{
	struct fi_cntr_attr cntr_attr = { .wait_obj = FI_WAIT_NONE };
	struct fi_eq_attr eq_attr = { .wait_obj = FI_WAIT_NONE };

	return open_reader(site, &site->readers[0]) &&
	       (!has_option(OPTION_TWO_CQS) ||
		open_reader(site, &site->readers[1])) &&
	       (!has_option(OPTION_COUNTER) ||
		TRY(fi_cntr_open(site->domain, &cntr_attr, &site->cntr,
				 NULL))) &&
	       (model.world != &msg_world ||
		TRY(fi_eq_open(site->fabric, &eq_attr, &site->eq, NULL)));
}

static bool open_target(struct site *site)
{
	site->target.sum = SUM_AT_START;
	for (size_t i = 0; i < sizeof(site->target.readable); i++)
		site->target.readable[i] = op_pattern(0, i);
	return TRY(fi_mr_reg(site->domain, &site->target, sizeof(site->target),
			     FI_REMOTE_READ | FI_REMOTE_WRITE, 0, MOST_OPS, 0,
			     &site->mr, NULL));
}

struct site *site_get(unsigned int index)
{
	struct site *site = &model.sites[index];
	unsigned int failing_calls = sp_script.failing_calls;

	/* Nobody could repeat the close that undoes a failed open. */
	sp_script.failing_calls &= ~(1U << SP_CLOSE);
	if (!site->ready)
		site->ready = open_domain(site) && open_queues(site) &&
			      open_target(site);
	sp_script.failing_calls = failing_calls;
	if (site->ready)
		return site;
	site_close(site);
	return NULL;
}

void site_close(struct site *site)
{
	if (memchr(site->target.writable + sizeof(unsigned int), SCRIBBLE,
		   sizeof(site->target.writable) - sizeof(unsigned int)))
		FT_FAIL("a write's buffer was read after its report");
	close_for_sure(site->mr);
	close_for_sure(site->av);
	close_for_sure(site->cntr);
	for (int i = 0; i < CQS; i++)
		close_for_sure(site->readers[i].cq);
	close_for_sure(site->eq);
	close_for_sure(site->domain);
	close_for_sure(site->fabric);
	fi_freeinfo(site->info);
	*site = (struct site){ 0 };
}

struct actor *actor_adopt(struct site *site, unsigned int slot,
			  struct fid_ep *ep)
{
	struct actor *actor = calloc(1, sizeof(*actor));

	FT_CHECK(actor);
	actor->older = model.newest_actor;
	actor->ep = ep;
	actor->site = site;
	actor->slot = slot;
	FT_OK(fi_open_ops(&ep->fid, FI_SETTLE_OPS, 0,
			  (void **)&actor->extension, NULL));
	return model.actors[slot] = model.newest_actor = actor;
}

/* Two bits of `choice` pick the queues. */
bool actor_bind(struct actor *actor, unsigned int choice)
{
	uint64_t selective =
		has_option(OPTION_SELECTIVE) ? FI_SELECTIVE_COMPLETION : 0;
	struct site *site = actor->site;

	if (!has_option(OPTION_TWO_CQS))
		choice = 0;
	actor->readers[0] = &site->readers[choice & 1];
	actor->readers[1] = &site->readers[choice >> 1 & 1];
	return TRY(fi_ep_bind(actor->ep, &actor->readers[0]->cq->fid,
			      FI_TRANSMIT | selective)) &&
	       TRY(fi_ep_bind(actor->ep, &actor->readers[1]->cq->fid,
			      FI_RECV | selective)) &&
	       (!site->cntr ||
		TRY(fi_ep_bind(actor->ep, &site->cntr->fid,
			       FI_SEND | FI_RECV | FI_READ | FI_WRITE)));
}

void actor_check_counts(struct actor *actor)
{
	struct fi_settle_counts counts = { .size = sizeof(counts) };

	FT_OK(actor->extension->counts(actor->ep, &counts));
	FT_EQ(counts.posted, actor->posted);
	FT_CHECK(counts.failed <= counts.posted);
	FT_EQ(counts.completed + counts.failed + counts.canceled +
		      counts.pending,
	      counts.posted);
}

bool actor_close(struct actor *actor)
{
	struct op *op;

	for_each_op(op) op->swept |=
		op->owner == actor && op->below == NO_RESULT;
	if (!TRY(fi_close(&actor->ep->fid))) {
		for_each_op(op) op->swept &= op->owner != actor || op->due;
		return false;
	}
	for_each_op(op) op->due |= op->owner == actor;
	actor->ep = NULL;
	model.actors[actor->slot] = NULL;
	return true;
}
