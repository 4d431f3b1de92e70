/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/endpoint.h"

#include <sched.h>
#include <unistd.h>

#include <rdma/fi_cm.h>

#include "base/log.h"
#include "rdm/cm.h"
#include "rdm/completion.h"
#include "rdm/progress.h"
#include "rdm/receive.h"
#include "rdm/teardown.h"

#define DEFAULT_TX_SIZE 2048
/* How long a close waits for the adapter to send the next inject. */
#define INJECT_TIMEOUT 100
#define INJECT_POLLS 100000

static void close_if_open(void *object)
{
	if (object)
		fi_close(object);
}

static void destroy(struct settle_rdm *rdm)
{
	close_if_open(rdm->listener);
	close_if_open(rdm->srx);
	close_if_open(rdm->cq);
	close_if_open(rdm->eq);
	settle_works_destroy(&rdm->works);
	settle_peers_destroy(rdm);
	settle_table_destroy(&rdm->sends);
	settle_table_destroy(&rdm->arrivals);
	settle_table_destroy(&rdm->conns_by_id);
	settle_table_destroy(&rdm->conns_by_fid);
	fi_freeinfo(rdm->core_info);
}

static int open_listener(struct settle_rdm *rdm, const struct fi_info *info)
{
	struct fid_fabric *fabric = rdm->domain->core_fabric;
	struct fi_eq_attr attr = { .wait_obj = FI_WAIT_FD };
	struct fi_info *core_info;
	struct fid_pep *listener;
	struct fid_eq *eq;
	int ret = settle_rdm_core_info(rdm->domain, info, &core_info);

	if (ret)
		return ret;
	rdm->core_info = core_info;
	rdm->max_size = core_info->ep_attr->max_msg_size;
	ret = fi_eq_open(fabric, &attr, &eq, NULL);
	if (ret)
		return ret;
	rdm->eq = eq;
	ret = fi_passive_ep(fabric, core_info, &listener, NULL);
	if (ret)
		return ret;
	rdm->listener = listener;
	return fi_pep_bind(listener, &eq->fid, 0);
}

static void init_lists(struct settle_rdm *rdm)
{
	struct settle_list *lists[] = {
		&rdm->claims,	&rdm->all_peers, &rdm->suspects, &rdm->losses,
		&rdm->conns,	&rdm->blocked,	 &rdm->broken,	 &rdm->watched,
		&rdm->requests, &rdm->lingering,
	};

	for (size_t i = 0; i < settle_count_of(lists); i++)
		settle_list_init(lists[i]);
	for (size_t i = 0; i < settle_count_of(rdm->matchers); i++)
		settle_match_init(&rdm->matchers[i]);
}

int settle_rdm_open_core(struct settle_rdm *rdm, const struct fi_info *info)
{
	struct settle_rdm_domain *domain = settle_to_rdm_domain(rdm->ep.domain);
	int ret;

	rdm->domain = domain;
	rdm->config = &domain->config;
	rdm->quirks = domain->quirks;
	rdm->tx_size = info->tx_attr && info->tx_attr->size ?
			       info->tx_attr->size :
			       DEFAULT_TX_SIZE;
	rdm->min_multi_recv = domain->config.buffer_size;
	/*
	 * A stock peer looks a written message up by its id, whoever sent it.
	 */
	rdm->next_msg_id = (uint64_t)settle_hash((uintptr_t)rdm ^ settle_now() ^
						 (uint64_t)getpid() << 40)
			   << 32;
	init_lists(rdm);
	settle_works_init(&rdm->works, &domain->keys,
			  sizeof(struct settle_header) +
				  domain->config.eager_limit);
	ret = open_listener(rdm, info);
	if (ret)
		destroy(rdm);
	return ret;
}

/* An overrun breaks every connection, so take all that the device allows. */
static int open_cq(struct settle_rdm *rdm)
{
	const struct settle_rdm_config *config = rdm->config;
	size_t each = config->core_tx_size + config->core_rx_size;
	size_t size =
		config->shared_receives ?
			config->core_rx_size +
				config->core_tx_size * config->expected_peers :
			each * config->expected_peers;
	bool verbs = rdm->quirks->verbs;
	struct fid_cq *cq;
	int ret;

	rdm->entry_size = verbs ? sizeof(struct fi_cq_data_entry) :
				  sizeof(struct fi_cq_tagged_entry);
	/* tcp's queue grows, and devices stop one short of a power of two. */
	for (size = verbs ? settle_min(size, (size_t)INT32_MAX) : 0;;
	     size = ((size_t)1 << (63 - __builtin_clzll(size))) - 1) {
		struct fi_cq_attr attr = {
			.size = size,
			.format =
				verbs ? FI_CQ_FORMAT_DATA : FI_CQ_FORMAT_TAGGED,
			.wait_obj = rdm->waits ? FI_WAIT_FD : FI_WAIT_NONE,
		};

		ret = fi_cq_open(rdm->domain->keys.core, &attr, &cq, NULL);
		if (ret != -FI_EINVAL || size / 2 < each)
			break;
	}
	if (!ret)
		rdm->cq = cq;
	return ret;
}

static int open_shared_receives(struct settle_rdm *rdm)
{
	struct fid_ep *srx;
	int ret;

	if (!rdm->config->shared_receives)
		return 0;
	if (!rdm->srx) {
		ret = fi_srx_context(rdm->domain->keys.core,
				     rdm->core_info->rx_attr, &srx, NULL);
		if (ret)
			return ret;
		rdm->srx = srx;
	}
	return settle_fill_shared_receives(rdm) ? 0 : -FI_ENOMEM;
}

/* Connections leave from the listener's host address, and any port. */
static int learn_name(struct settle_rdm *rdm)
{
	union settle_sockaddr *address = calloc(1, sizeof(*address));
	size_t size = sizeof(*address);
	int ret;

	if (!address)
		return -FI_ENOMEM;
	free(rdm->core_info->src_addr);
	rdm->core_info->src_addr = address;
	ret = fi_getname(&rdm->listener->fid, address, &size);
	if (ret)
		return ret;
	rdm->core_info->src_addrlen = size;
	settle_name_from(&rdm->name, address);
	settle_sockaddr_set_port(address, 0);
	return 0;
}

int settle_rdm_enable_core(struct settle_rdm *rdm, bool waits)
{
	int ret = 0;

	if (rdm->ep.enabled)
		return 0;
	if (!rdm->cq) {
		rdm->waits = waits;
		ret = open_cq(rdm);
	}
	if (!ret)
		ret = open_shared_receives(rdm);
	if (!ret && !rdm->listening)
		ret = fi_listen(rdm->listener);
	rdm->listening |= !ret;
	if (!ret)
		ret = learn_name(rdm);
	if (ret)
		SETTLE_WARN(EP_CTRL, "cannot enable an endpoint: %s\n",
			    fi_strerror(-ret));
	rdm->ep.enabled = !ret;
	return ret;
}

static size_t count_injects(struct settle_rdm *rdm)
{
	struct settle_conn *conn;
	size_t count = 0;

	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link)
		count += conn->injects;
	return count;
}

/* The application counts an inject as sent, and only the adapter is needed. */
static void let_injects_leave(struct settle_rdm *rdm)
{
	size_t fewest = SIZE_MAX, left;
	uint64_t limit = 0;

	for (int polls = 0; polls < INJECT_POLLS && (left = count_injects(rdm));
	     polls++) {
		if (left < fewest)
			limit = settle_now() + INJECT_TIMEOUT;
		else if (settle_now() >= limit)
			return;
		fewest = left;
		sched_yield();
		settle_rdm_progress(rdm);
	}
}

static void close_connections(struct settle_rdm *rdm)
{
	struct settle_conn *conn;

	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link)
		settle_conn_break(conn, SETTLE_END_CLOSE, FI_ECANCELED);
	/* tcp takes a socket in at one read, and its request at the next. */
	settle_rdm_collect(rdm);
	settle_rdm_collect(rdm);
}

int settle_rdm_close_core(struct settle_rdm *rdm)
{
	if (rdm->ep.enabled) {
		rdm->closing = true;
		settle_rdm_collect(rdm);
		if (rdm->quirks->verbs)
			let_injects_leave(rdm);
		close_connections(rdm);
		if (!settle_list_empty(&rdm->conns))
			return -FI_EBUSY;
	}
	settle_teardown_linger(rdm);
	settle_receive_drop_all(rdm);
	destroy(rdm);
	return 0;
}
