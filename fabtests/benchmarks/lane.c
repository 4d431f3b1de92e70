/* SPDX-License-Identifier: BSD-2-Clause */
#include "lane.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_MESSAGE (1 << 20)
#define WARM_UP_ROUNDS 150
#define MOST_FRUITLESS_POLLS 60000

static struct fi_info *new_info(enum fi_ep_type type,
				enum fi_threading threading)
{
	struct fi_info *info = fi_allocinfo();

	FT_CHECK(info);
	info->caps = FI_TAGGED;
	info->ep_attr->type = type;
	info->domain_attr->threading = threading;
	/* With automatic progress rxm insists on FI_THREAD_SAFE. */
	info->domain_attr->data_progress = FI_PROGRESS_MANUAL;
	return info;
}

struct ft_site ft_site_on_null(enum fi_threading threading, bool with_layer)
{
	struct ft_site site = { .info = new_info(FI_EP_MSG, threading),
				.fabric = sp_null_fabric(with_layer) };

	FT_OK(fi_domain(site.fabric, site.info, &site.domain, NULL));
	return site;
}

/* libfabric goes on without a hook that it cannot find. */
static void check_hook(const struct ft_site *site)
{
	const char *hook = getenv("FI_HOOK");
	Dl_info object;

	FT_CHECK(dladdr(site->domain->ops, &object));
	if (hook && !strcmp(hook, "settle") &&
	    !strstr(object.dli_fname, "/libofi_settle"))
		FT_FAIL("the layer is not loaded: set FI_PROVIDER_PATH");
}

struct ft_site ft_site_on_rxm(enum fi_threading threading)
{
	struct fi_info *hints = new_info(FI_EP_RDM, threading);
	struct fi_av_attr av_attr = { .type = FI_AV_TABLE };
	const char *device = getenv("FT_VERBS_ADDRESS");
	struct ft_site site;

	hints->caps |= FI_DIRECTED_RECV;
	hints->fabric_attr->prov_name =
		strdup(device ? "verbs;ofi_rxm" : "tcp;ofi_rxm");
	if (device)
		hints->domain_attr->mr_mode =
			FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	FT_OK(fi_getinfo(FI_VERSION(1, 17), device ? device : "127.0.0.1", NULL,
			 FI_SOURCE, hints, &site.info));
	fi_freeinfo(hints);
	FT_EQ(site.info->domain_attr->threading, threading);
	FT_OK(fi_fabric(site.info->fabric_attr, &site.fabric, NULL));
	FT_OK(fi_domain(site.fabric, site.info, &site.domain, NULL));
	check_hook(&site);
	FT_OK(fi_av_open(site.domain, &av_attr, &site.av, NULL));
	return site;
}

void ft_shrink_rxm(void)
{
	FT_OK(setenv("FI_OFI_RXM_BUFFER_SIZE", "256", 1));
	FT_OK(setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", 1));
	FT_OK(setenv("FI_OFI_RXM_RX_SIZE", "128", 0));
}

void ft_site_close(struct ft_site *site)
{
	if (site->av)
		FT_OK(fi_close(&site->av->fid));
	FT_OK(fi_close(&site->domain->fid));
	FT_OK(fi_close(&site->fabric->fid));
	fi_freeinfo(site->info);
}

struct ft_lane ft_lane_open(const struct ft_site *site, struct fid_cq *cq)
{
	struct fi_cq_attr attr = { .format = FI_CQ_FORMAT_TAGGED };
	struct ft_lane lane = { .cq = cq, .peer = FI_ADDR_UNSPEC };

	if (!cq)
		FT_OK(fi_cq_open(site->domain, &attr, &lane.cq, NULL));
	FT_OK(fi_endpoint(site->domain, site->info, &lane.ep, NULL));
	FT_OK(fi_ep_bind(lane.ep, &lane.cq->fid, FI_TRANSMIT | FI_RECV));
	if (site->av)
		FT_OK(fi_ep_bind(lane.ep, &site->av->fid, 0));
	FT_OK(fi_enable(lane.ep));
	if (!site->av)
		lane.core_cq = sp_newest()->rx_cq;
	return lane;
}

void ft_lane_close(struct ft_lane *lane)
{
	FT_OK(fi_close(&lane->ep->fid));
	FT_OK(fi_close(&lane->cq->fid));
}

fi_addr_t ft_lane_address(const struct ft_site *site,
			  const struct ft_lane *lane)
{
	char name[FI_NAME_MAX];
	size_t len = sizeof(name);
	fi_addr_t addr;

	FT_OK(fi_getname(&lane->ep->fid, name, &len));
	FT_EQ(fi_av_insert(site->av, name, 1, &addr, 0, NULL), 1);
	return addr;
}

ssize_t ft_lane_poll_later(const struct ft_lane *lane, unsigned int ms)
{
	struct fi_cq_tagged_entry entry;

	ft_clock_advance(ms * 1000ULL);
	return fi_cq_read(lane->cq, &entry, 1);
}

void ft_lane_idle(const struct ft_lane *lane, unsigned int ms)
{
	while (ms--)
		FT_EQ(ft_lane_poll_later(lane, 1), -FI_EAGAIN);
}

void *ft_lane_take_error(const struct ft_lane *lane, int err)
{
	struct fi_cq_err_entry error = { 0 };

	FT_EQ(fi_cq_readerr(lane->cq, &error, 0), 1);
	FT_EQ(error.err, err);
	return error.op_context;
}

static void post_receives(const struct ft_lane *lane, size_t len)
{
	static char buffers[FT_WINDOW][LONGEST_MESSAGE];

	for (int i = 0; i < FT_WINDOW; i++) {
		if (fi_trecv(lane->ep, buffers[i], len, NULL, lane->peer, i, 0,
			     buffers[i]))
			FT_FAIL("a receive was refused");
	}
}

/* Sends are refused only until the connection is up. */
static void wait_for_connection(const struct ft_lane *lane, ssize_t ret)
{
	FT_EQ(ret, -FI_EAGAIN);
	ft_clock_advance(1000);
	usleep(1000);
	(void)fi_cq_read(lane->cq, NULL, 0);
}

static void post_sends(const struct ft_lane *lane, size_t len)
{
	static char message[LONGEST_MESSAGE];
	ssize_t ret;

	for (int i = 0; i < FT_WINDOW; i++) {
		while ((ret = fi_tsend(lane->ep, message, len, NULL, lane->peer,
				       i, &message[i])))
			wait_for_connection(lane, ret);
	}
}

static void collect(const struct ft_lane *lane, size_t count)
{
	struct fi_cq_tagged_entry entries[FT_WINDOW];
	int fruitless = 0;

	while (count) {
		ssize_t ret = fi_cq_read(lane->cq, entries, FT_WINDOW);

		if (ret > 0) {
			count -= (size_t)ret;
			continue;
		}
		FT_EQ(ret, -FI_EAGAIN);
		FT_CHECK(++fruitless < MOST_FRUITLESS_POLLS);
		/* On a busy machine, spinning would add to the count. */
		usleep(500);
	}
}

void ft_lane_exchange(const struct ft_lane *lane, size_t rounds, size_t len)
{
	while (rounds--) {
		post_receives(lane, len);
		post_sends(lane, len);
		collect(lane, FT_ROUND);
		ft_clock_advance(FT_ROUND * lane->microseconds);
	}
}

static void measure_empty_polls(const struct ft_lane *lane, const char *prefix,
				size_t count)
{
	struct fi_cq_tagged_entry entries[FT_WINDOW];

	ft_meter_start();
	for (size_t i = 0; i < count; i++) {
		if (fi_cq_read(lane->cq, entries, FT_WINDOW) != -FI_EAGAIN)
			FT_FAIL("the queue is not empty");
	}
	ft_meter_stop(count, "%s.empty_poll", prefix);
}

static void inject(const struct ft_lane *lane, size_t count)
{
	const uint64_t message = 0;

	for (size_t i = 0; i < count; i++) {
		if (fi_tinject(lane->ep, &message, sizeof(message), lane->peer,
			       i))
			FT_FAIL("an inject was refused");
	}
}

static void measure_injects(const struct ft_lane *lane, const char *prefix,
			    size_t count)
{
	/* They need more buffers than sends that share a packet. */
	for (int round = 0; round < 2; round++) {
		post_receives(lane, 8);
		inject(lane, FT_WINDOW);
		collect(lane, FT_WINDOW);
	}
	ft_meter_start();
	inject(lane, count);
	ft_meter_stop(count, "%s.inject", prefix);
}

void ft_lane_measure(const struct ft_lane *lane, const char *prefix,
		     size_t rounds, size_t injects)
{
	/* The first aging allocates, and is no part of the steady state. */
	ft_lane_exchange(lane, 1, 8);
	ft_clock_advance(1000000);
	ft_lane_exchange(lane, WARM_UP_ROUNDS, 8);
	ft_meter_start();
	ft_lane_exchange(lane, rounds, 8);
	ft_meter_stop(rounds * FT_ROUND, "%s.operation", prefix);
	measure_empty_polls(lane, prefix, rounds * 4);
	measure_injects(lane, prefix, injects);
}
