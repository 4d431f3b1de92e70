/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/endpoint.h"

#include <sched.h>
#include <unistd.h>

#include <rdma/fi_cm.h>

#include "rxm/conn.h"
#include "rxm/progress.h"
#include "rdm/status.h"

/* How long a close waits for the adapter to send the next inject. */
#define INJECT_TIMEOUT 100
#define INJECT_POLLS 100000

static void close_if_open(void *object)
{
	if (object)
		fi_close(object);
}

void settle_rxm_destroy(struct settle_rdm *rdm)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);

	close_if_open(rxm->listener);
	close_if_open(rxm->srx);
	close_if_open(rxm->cq);
	close_if_open(rxm->eq);
	settle_works_destroy(&rxm->works);
	settle_table_destroy(&rxm->sends);
	settle_table_destroy(&rxm->arrivals);
	settle_table_destroy(&rxm->conns_by_id);
	settle_table_destroy(&rxm->conns_by_fid);
	fi_freeinfo(rxm->core_info);
}

static int open_listener(struct settle_rxm *rxm, const struct fi_info *info)
{
	struct fid_fabric *fabric = rxm->rdm.domain->core_fabric;
	struct fi_eq_attr attr = { .wait_obj = FI_WAIT_FD };
	struct fi_info *core_info;
	struct fid_pep *listener;
	struct fid_eq *eq;
	int ret = settle_rdm_core_info(rxm->rdm.domain, info, &core_info);

	if (ret)
		return ret;
	rxm->core_info = core_info;
	rxm->rdm.max_size = core_info->ep_attr->max_msg_size;
	rxm->rdm.rma_iov_limit =
		settle_min(core_info->tx_attr->rma_iov_limit, SETTLE_IOV_LIMIT);
	ret = fi_eq_open(fabric, &attr, &eq, NULL);
	if (ret)
		return ret;
	rxm->eq = eq;
	ret = fi_passive_ep(fabric, core_info, &listener, NULL);
	if (ret)
		return ret;
	rxm->listener = listener;
	return fi_pep_bind(listener, &eq->fid, 0);
}

int settle_rxm_open(struct settle_rdm *rdm, const struct fi_info *info)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);

	/*
	 * A stock peer looks a written message up by its id, whoever sent it.
	 */
	rxm->next_msg_id = (uint64_t)settle_hash((uintptr_t)rxm ^ settle_now() ^
						 (uint64_t)getpid() << 40)
			   << 32;
	settle_list_init(&rxm->blocked);
	settle_list_init(&rxm->requests);
	settle_works_init(&rxm->works, &rxm->rdm.domain->keys,
			  sizeof(struct settle_header) +
				  rxm->rdm.config->packet_limit);
	return open_listener(rxm, info);
}

/* An overrun breaks every connection, so take all that the device allows. */
static int open_cq(struct settle_rxm *rxm)
{
	const struct settle_rdm_config *config = rxm->rdm.config;
	size_t each = config->core_tx_size + config->core_rx_size;
	size_t size =
		config->shared_receives ?
			config->core_rx_size +
				config->core_tx_size * config->expected_peers :
			each * config->expected_peers;
	bool verbs = rxm->rdm.quirks->verbs;
	struct fid_cq *cq;
	int ret;

	rxm->entry_size = verbs ? sizeof(struct fi_cq_data_entry) :
				  sizeof(struct fi_cq_tagged_entry);
	/* tcp's queue grows, and devices stop one short of a power of two. */
	for (size = verbs ? settle_min(size, (size_t)INT32_MAX) : 0;;
	     size = ((size_t)1 << (63 - __builtin_clzll(size))) - 1) {
		struct fi_cq_attr attr = {
			.size = size,
			.format =
				verbs ? FI_CQ_FORMAT_DATA : FI_CQ_FORMAT_TAGGED,
			.wait_obj = rxm->rdm.waits ? FI_WAIT_FD : FI_WAIT_NONE,
		};

		ret = fi_cq_open(rxm->rdm.domain->keys.core, &attr, &cq, NULL);
		if (ret != -FI_EINVAL || size / 2 < each)
			break;
	}
	if (!ret)
		rxm->cq = cq;
	return ret;
}

static int open_shared_receives(struct settle_rxm *rxm)
{
	struct fid_ep *srx;
	int ret;

	if (!rxm->rdm.config->shared_receives)
		return 0;
	if (!rxm->srx) {
		ret = fi_srx_context(rxm->rdm.domain->keys.core,
				     rxm->core_info->rx_attr, &srx, NULL);
		if (ret)
			return ret;
		rxm->srx = srx;
	}
	return settle_fill_shared_receives(rxm) ? 0 : -FI_ENOMEM;
}

/* Connections leave from the listener's host address, and any port. */
static int learn_name(struct settle_rxm *rxm)
{
	union settle_sockaddr *address = calloc(1, sizeof(*address));
	size_t size = sizeof(*address);
	int ret;

	if (!address)
		return -FI_ENOMEM;
	free(rxm->core_info->src_addr);
	rxm->core_info->src_addr = address;
	ret = fi_getname(&rxm->listener->fid, address, &size);
	if (ret)
		return ret;
	rxm->core_info->src_addrlen = size;
	settle_name_from(&rxm->rdm.name, address);
	settle_sockaddr_set_port(address, 0);
	return 0;
}

int settle_rxm_enable(struct settle_rdm *rdm, bool waits)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);
	int ret = 0;

	if (!rxm->cq) {
		rxm->rdm.waits = waits;
		ret = open_cq(rxm);
	}
	if (!ret)
		ret = open_shared_receives(rxm);
	if (!ret && !rxm->listening)
		ret = fi_listen(rxm->listener);
	rxm->listening |= !ret;
	return ret ? ret : learn_name(rxm);
}

static size_t count_injects(struct settle_rxm *rxm)
{
	struct settle_rxm_conn *conn;
	size_t count = 0;

	settle_list_for_each(&rxm->rdm.conns, struct settle_rxm_conn, conn,
			     base.link) {
		if (conn->base.state != SETTLE_CONN_UP)
			continue;
		count += conn->kept.sent - conn->kept.resent;
		count += rxm->rdm.quirks->verbs ? conn->base.injects : 0;
	}
	return count;
}

/*
 * The application counts an inject as sent, and what a session has yet to send
 * again. Only the adapter is needed, or room in the socket.
 */
void settle_rxm_let_injects_leave(struct settle_rdm *rdm)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);
	size_t fewest = SIZE_MAX, left;
	uint64_t limit = 0;

	for (int polls = 0; polls < INJECT_POLLS && (left = count_injects(rxm));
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

void settle_rxm_stop(struct settle_rdm *rdm)
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);
	struct settle_rxm_conn *conn;

	settle_rxm_collect(&rxm->rdm);
	if (!rdm->quirks->verbs)
		settle_rxm_let_injects_leave(rdm);
	settle_list_for_each(&rxm->rdm.conns, struct settle_rxm_conn, conn,
			     base.link)
		settle_conn_say_goodbye(&conn->base);
	settle_rxm_let_injects_leave(rdm);
	settle_list_for_each(&rxm->rdm.conns, struct settle_rxm_conn, conn,
			     base.link)
		settle_conn_break(&conn->base, SETTLE_END_CLOSE, FI_ECANCELED);
	/* tcp takes a socket in at one read, and its request at the next. */
	settle_rxm_collect(&rxm->rdm);
	settle_rxm_collect(&rxm->rdm);
}
