/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/protocol.h"

#include "base/log.h"
#include "tcp/cancel.h"
#include "tcp/cm.h"
#include "tcp/dispatch.h"
#include "tcp/endpoint.h"
#include "tcp/output.h"
#include "tcp/progress.h"
#include "tcp/session.h"

#define DEFAULT_INJECT_SIZE 128
#define DEFAULT_MOST_SAVED 64
/* tcp's buffers have this size: it saves no less, and asks that of a multi. */
#define BUFFER_SIZE 16384

bool settle_tcp_serves(const struct settle_quirks *quirks,
		       const struct fi_info *info)
{
	const struct fi_ep_attr *ep = info->ep_attr;

	return !quirks->rxm && !quirks->verbs && ep && ep->type == FI_EP_RDM &&
	       (!ep->protocol || ep->protocol == FI_PROTO_XNET);
}

static void read_ports(struct settle_rdm_config *config)
{
	size_t low = settle_config_size("FI_TCP_PORT_LOW_RANGE", 0);
	size_t high = settle_config_size("FI_TCP_PORT_HIGH_RANGE", 0);

	high = settle_min(high, (size_t)UINT16_MAX);
	if (low > high) {
		settle_say("FI_TCP_PORT_LOW_RANGE is above "
			   "FI_TCP_PORT_HIGH_RANGE; using any port");
		return;
	}
	config->lowest_port = (uint16_t)low;
	config->highest_port = (uint16_t)high;
}

static void read_config(struct settle_rdm_config *config,
			const struct settle_quirks *quirks settle_unused)
{
	size_t inject =
		settle_config_size("FI_TCP_MAX_INJECT", DEFAULT_INJECT_SIZE);
	size_t saved = settle_config_size("FI_TCP_MAX_SAVED_SIZE", SIZE_MAX);

	config->eager_limit = settle_min(inject, (size_t)INT32_MAX);
	config->min_multi_recv = BUFFER_SIZE;
	config->shared_progress = true;
	config->most_saved =
		settle_config_size("FI_TCP_MAX_SAVED", DEFAULT_MOST_SAVED);
	config->longest_saved = saved < BUFFER_SIZE ? BUFFER_SIZE : saved;
	config->no_delay =
		getenv("FI_TCP_NODELAY") ?
			settle_config_switch("FI_TCP_NODELAY", true) :
			-1;
	config->behind_firewall =
		settle_config_switch("FI_TCP_FIREWALL_ADDR", false);
	read_ports(config);
}

const struct settle_protocol settle_tcp_protocol = {
	.size = sizeof(struct settle_tcp),
	.read_config = read_config,
	.open = settle_tcp_open,
	.enable = settle_tcp_enable,
	.stop = settle_tcp_stop,
	.destroy = settle_tcp_destroy,
	.set_name = settle_tcp_set_name,
	.get_name = settle_tcp_get_name,
	.wait_fds = settle_tcp_wait_fds,
	.progress = settle_tcp_progress,
	.collect = settle_tcp_collect,
	.trywait = settle_tcp_trywait,
	.connect = settle_tcp_connect,
	.reconnect = settle_tcp_reconnect,
	.transmit = settle_tcp_transmit,
	.send_burst = settle_tcp_send_burst,
	.matched = settle_tcp_matched,
	.look = settle_tcp_end_aborting,
	.withdraw = settle_tcp_withdraw,
	.say_goodbye = settle_tcp_say_goodbye,
	.tidy = settle_tcp_tidy,
};
