/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A program that knows nothing of the layer and runs on any RDM provider. Each
 * of two endpoints sends three messages to the other and closes with two
 * receives pending. It prints the provider and how many of those came back.
 * With ONE_ENDPOINT set, one endpoint sends to itself.
 *
 * usage: stock_program PROVIDER|- [ADDRESS]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

enum {
	ENDPOINTS = 2,
	MESSAGES = 3,
	RECEIVES = 5,
	MAX_NAPS = 60000
};

struct slot {
	struct fi_context2 context;
	int payload;
	int completions;
};

static struct {
	struct slot sends[MESSAGES];
	struct slot receives[RECEIVES];
} slots[ENDPOINTS];

static struct fid_fabric *fabric;
static struct fid_domain *domain;
static struct fid_av *av;
static struct fid_cq *cq;
static struct fid_mr *mr;
static struct fid_ep *eps[ENDPOINTS];
static fi_addr_t addresses[ENDPOINTS];
static int endpoints = ENDPOINTS, succeeded;

#define MUST(call) must(call, #call)

static void must(ssize_t ret, const char *what)
{
	if (ret) {
		fprintf(stderr, "stock_program: %s: %zd\n", what, ret);
		exit(1);
	}
}

static struct fi_info *find_provider(const char *name, const char *address)
{
	struct fi_info *hints = fi_allocinfo(), *info;
	int ret;

	if (!hints)
		abort();
	hints->caps = FI_TAGGED;
	hints->mode = FI_CONTEXT | FI_CONTEXT2;
	hints->ep_attr->type = FI_EP_RDM;
	hints->tx_attr->msg_order = FI_ORDER_SAS;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	if (strcmp(name, "-") != 0)
		hints->fabric_attr->prov_name = strdup(name);
	ret = fi_getinfo(FI_VERSION(1, 17), address, NULL,
			 address ? FI_SOURCE : 0, hints, &info);
	fi_freeinfo(hints);
	if (ret == -FI_ENODATA)
		exit(77);
	MUST(ret);
	return info;
}

static void open_endpoint(struct fi_info *info, int i)
{
	char name[16384];
	size_t length = sizeof(name);

	MUST(fi_endpoint(domain, info, &eps[i], NULL));
	MUST(fi_ep_bind(eps[i], &av->fid, 0));
	MUST(fi_ep_bind(eps[i], &cq->fid, FI_TRANSMIT | FI_RECV));
	MUST(fi_enable(eps[i]));
	MUST(fi_getname(&eps[i]->fid, name, &length));
	MUST(fi_av_insert(av, name, 1, &addresses[i], 0, NULL) != 1);
}

static void open_all(struct fi_info *info)
{
	struct fi_cq_attr cq_attr = { .format = FI_CQ_FORMAT_CONTEXT };
	struct fi_av_attr av_attr = { .type = FI_AV_TABLE };

	MUST(fi_fabric(info->fabric_attr, &fabric, NULL));
	MUST(fi_domain(fabric, info, &domain, NULL));
	MUST(fi_av_open(domain, &av_attr, &av, NULL));
	MUST(fi_cq_open(domain, &cq_attr, &cq, NULL));
	if (info->domain_attr->mr_mode & FI_MR_LOCAL)
		MUST(fi_mr_reg(domain, slots, sizeof(slots), FI_SEND | FI_RECV,
			       0, 1, 0, &mr, NULL));
	for (int i = 0; i < endpoints; i++)
		open_endpoint(info, i);
}

static void progress(void)
{
	static int naps;
	struct fi_cq_entry entry;
	ssize_t ret = fi_cq_read(cq, &entry, 1);

	if (ret == -FI_EAGAIN) {
		MUST(++naps > MAX_NAPS);
		usleep(1000);
		return;
	}
	MUST(ret != 1);
	MUST(((struct slot *)entry.op_context)->completions++);
	succeeded++;
}

static void send_slot(int from, struct slot *slot)
{
	ssize_t ret;

	while ((ret = fi_tsend(eps[from], &slot->payload, sizeof(int),
			       mr ? fi_mr_desc(mr) : NULL,
			       addresses[endpoints - 1 - from], 0, slot)) ==
	       -FI_EAGAIN)
		progress();
	MUST(ret);
}

static void transfer(int from)
{
	struct slot *sends = slots[from].sends;
	struct slot *receives = slots[endpoints - 1 - from].receives;

	succeeded = 0;
	for (int i = 0; i < RECEIVES; i++)
		MUST(fi_trecv(eps[endpoints - 1 - from], &receives[i].payload,
			      sizeof(int), mr ? fi_mr_desc(mr) : NULL,
			      FI_ADDR_UNSPEC, 0, 0, &receives[i]));
	for (int i = 0; i < MESSAGES; i++) {
		sends[i].payload = 100 * from + i + 1;
		send_slot(from, &sends[i]);
	}
	while (succeeded < 2 * MESSAGES)
		progress();
	for (int i = 0; i < MESSAGES; i++)
		MUST(receives[i].payload != sends[i].payload);
}

static int count_canceled(void)
{
	struct fi_cq_entry entry;
	int count = 0;

	while (fi_cq_read(cq, &entry, 1) == -FI_EAVAIL) {
		struct fi_cq_err_entry error = { 0 };

		MUST(fi_cq_readerr(cq, &error, 0) != 1);
		MUST(error.err != FI_ECANCELED);
		MUST(((struct slot *)error.op_context)->completions++);
		count++;
	}
	return count;
}

int main(int argc, char **argv)
{
	struct fi_info *info;

	MUST(argc < 2);
	if (getenv("ONE_ENDPOINT"))
		endpoints = 1;
	info = find_provider(argv[1], argv[2]);
	open_all(info);
	for (int i = 0; i < endpoints; i++)
		transfer(i);
	for (int i = 0; i < endpoints; i++)
		MUST(fi_close(&eps[i]->fid));
	printf("%s canceled=%d\n", info->fabric_attr->prov_name,
	       count_canceled());
	if (mr)
		MUST(fi_close(&mr->fid));
	MUST(fi_close(&cq->fid));
	MUST(fi_close(&av->fid));
	MUST(fi_close(&domain->fid));
	MUST(fi_close(&fabric->fid));
	fi_freeinfo(info);
	return 0;
}
