/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/endpoint.h"

#include <sys/random.h>

#include "base/log.h"
#include "base/settings.h"
#include "rdm/linger.h"
#include "rdm/mpi.h"
#include "rdm/receive.h"
#include "status/shared.h"
#include "rdm/status.h"

#define DEFAULT_TX_SIZE 2048

static void init_lists(struct settle_rdm *rdm)
{
	struct settle_list *lists[] = {
		&rdm->claims,	   &rdm->all_peers, &rdm->suspects,
		&rdm->unmet,	   &rdm->losses,    &rdm->conns,
		&rdm->broken,	   &rdm->watched,   &rdm->lingering,
		&rdm->interrupted, &rdm->holding,
	};

	for (size_t i = 0; i < settle_count_of(lists); i++)
		settle_list_init(lists[i]);
	for (size_t i = 0; i < settle_count_of(rdm->matchers); i++)
		settle_match_init(&rdm->matchers[i]);
}

/* Nobody could connect to one behind a firewall, to learn that it has died. */
static int choose_identity(struct settle_rdm *rdm)
{
	rdm->ep.resumes =
		settle_settings()->resume && !rdm->config->behind_firewall;
	while (rdm->ep.resumes && !rdm->identity) {
		if (getentropy(&rdm->identity, sizeof(rdm->identity)))
			return -errno;
	}
	return 0;
}

int settle_rdm_open(struct settle_rdm *rdm, const struct fi_info *info)
{
	struct settle_rdm_domain *domain = settle_to_rdm_domain(rdm->ep.domain);
	int ret;

	rdm->protocol = domain->protocol;
	rdm->domain = domain;
	rdm->config = &domain->config;
	rdm->quirks = domain->quirks;
	rdm->tx_size = info->tx_attr && info->tx_attr->size ?
			       info->tx_attr->size :
			       DEFAULT_TX_SIZE;
	rdm->min_multi_recv = domain->config.min_multi_recv;
	init_lists(rdm);
	settle_rdm_status_init(rdm);
	settle_mpi_detect(rdm);
	rdm->rehearsal = &settle_status_lock()->rehearsal;
	settle_status_unlock();
	rdm->rehearsed = settle_peek(&rdm->rehearsal->asked);
	ret = choose_identity(rdm);
	if (ret)
		return ret;
	ret = rdm->protocol->open(rdm, info);
	if (ret)
		rdm->protocol->destroy(rdm);
	return ret;
}

int settle_rdm_enable(struct settle_rdm *rdm, bool waits)
{
	int ret = rdm->ep.enabled ? 0 : rdm->protocol->enable(rdm, waits);

	if (ret)
		SETTLE_WARN(EP_CTRL, "cannot enable an endpoint: %s\n",
			    fi_strerror(-ret));
	else if (!rdm->ep.enabled)
		SETTLE_INFO(EP_CTRL, "an RDM endpoint listens on %s\n",
			    rdm->quirks->core);
	rdm->ep.enabled = !ret;
	return ret;
}

int settle_rdm_close(struct settle_rdm *rdm)
{
	if (rdm->ep.enabled) {
		rdm->closing = true;
		rdm->protocol->stop(rdm);
		if (!settle_list_empty(&rdm->conns))
			return -FI_EBUSY;
	}
	settle_linger_run(rdm);
	settle_receive_drop_all(rdm);
	rdm->protocol->destroy(rdm);
	settle_peers_destroy(rdm);
	return 0;
}
