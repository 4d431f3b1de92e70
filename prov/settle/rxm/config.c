/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/config.h"

#include "rxm/wire.h"

static size_t read_depth(const char *name, size_t fallback)
{
	size_t value = settle_config_size(name, 0);

	return value ? value : fallback;
}

static size_t clamp(size_t value, size_t least)
{
	return value < least ? least : settle_min(value, (size_t)INT32_MAX);
}

static void read_limits(struct settle_rdm_config *config,
			const struct settle_quirks *quirks)
{
	size_t size = clamp(settle_config_size("FI_OFI_RXM_BUFFER_SIZE", 16384),
			    sizeof(struct settle_remote_iov));

	config->min_multi_recv = config->eager_limit = size;
	config->atomic_room = size - sizeof(struct settle_atomic_request);
	/* In this mode rxm cannot take segments, but takes longer packets. */
	if (quirks->headerless_tagged &&
	    settle_config_switch("FI_OFI_RXM_ENABLE_DYN_RBUF", true)) {
		config->eager_limit = clamp(
			settle_config_size("FI_OFI_RXM_EAGER_LIMIT", 0), size);
		config->segment_limit = config->eager_limit;
	} else if (size > UINT16_MAX) {
		config->segment_limit = size;
	} else {
		config->segment_limit =
			settle_config_size("FI_OFI_RXM_SAR_LIMIT", 8 * size);
	}
}

/* One who has set a limit has chosen the protocols. */
static bool may_widen(const struct settle_rdm_config *config,
		      const struct settle_quirks *quirks)
{
	return !quirks->verbs && !config->shared_receives &&
	       !getenv("FI_OFI_RXM_BUFFER_SIZE") &&
	       !getenv("FI_OFI_RXM_EAGER_LIMIT") &&
	       !getenv("FI_OFI_RXM_SAR_LIMIT") &&
	       !getenv("FI_OFI_RXM_ENABLE_DYN_RBUF");
}

void settle_rxm_read_config(struct settle_rdm_config *config,
			    const struct settle_quirks *quirks)
{
	read_limits(config, quirks);
	/* Only a packet's header tells a shared queue who sent it. */
	config->shared_receives =
		settle_config_switch("FI_OFI_RXM_USE_SRX", false) &&
		!quirks->headerless_tagged;
	config->packet_limit = may_widen(config, quirks) ? SETTLE_WIDE_PACKET :
							   config->eager_limit;
	config->core_tx_size = read_depth("FI_OFI_RXM_MSG_TX_SIZE", 128);
	config->core_rx_size = read_depth("FI_OFI_RXM_MSG_RX_SIZE",
					  config->shared_receives ? 4096 : 128);
	config->expected_peers = read_depth("FI_UNIVERSE_SIZE", 1024);
	config->event_interval =
		settle_config_size("FI_OFI_RXM_CM_PROGRESS_INTERVAL", 1000) /
		1000;
	config->rendezvous_by_write =
		settle_config_switch("FI_OFI_RXM_USE_RNDV_WRITE", false);
	config->send_access =
		config->rendezvous_by_write ? FI_WRITE : FI_REMOTE_READ;
	config->recv_access =
		config->rendezvous_by_write ? FI_REMOTE_WRITE : FI_READ;
	config->thread_if_promised = true;
	config->progress_thread =
		settle_config_switch("FI_OFI_RXM_DATA_AUTO_PROGRESS", false);
}
