/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/config.h"

#include "base/log.h"
#include "base/parse.h"
#include "rdm/wire.h"

static const char *setting(const char *name)
{
	const char *text = getenv(name);

	return text && text[strspn(text, " \t\r\n")] ? text : NULL;
}

/* As libfabric reads it, since fi_info and stock peers go by that value. */
static size_t read_size(const char *name, size_t fallback)
{
	const char *text = setting(name);
	size_t value;
	char *end;

	if (!text)
		return fallback;
	value = (size_t)strtol(text, &end, 0);
	if (end[strspn(end, " \t\r\n")])
		settle_say("%s=\"%.64s\" is not a plain number; libfabric "
			   "takes it for %zu",
			   name, text, value);
	return value;
}

static size_t read_depth(const char *name, size_t fallback)
{
	size_t value = read_size(name, 0);

	return value ? value : fallback;
}

static bool read_switch(const char *name, bool value)
{
	const char *text = setting(name);

	if (text && !settle_parse_switch(text, &value))
		settle_say("%s=\"%.64s\" is not yes or no (or 1, 0, on, off); "
			   "using %s",
			   name, text, value ? "yes" : "no");
	return value;
}

static size_t clamp(size_t value, size_t least)
{
	return value < least ? least : settle_min(value, (size_t)INT32_MAX);
}

static void read_limits(struct settle_rdm_config *config,
			const struct settle_quirks *quirks)
{
	size_t size = clamp(read_size("FI_OFI_RXM_BUFFER_SIZE", 16384),
			    sizeof(struct settle_remote_iov));

	config->buffer_size = config->eager_limit = size;
	/* In this mode rxm cannot take segments, but takes longer packets. */
	if (quirks->headerless_tagged &&
	    read_switch("FI_OFI_RXM_ENABLE_DYN_RBUF", true)) {
		config->eager_limit =
			clamp(read_size("FI_OFI_RXM_EAGER_LIMIT", 0), size);
		config->segment_limit = config->eager_limit;
	} else if (size > UINT16_MAX) {
		config->segment_limit = size;
	} else {
		config->segment_limit =
			read_size("FI_OFI_RXM_SAR_LIMIT", 8 * size);
	}
}

void settle_rdm_config_read(struct settle_rdm_config *config,
			    const struct settle_quirks *quirks)
{
	read_limits(config, quirks);
	/* Only a packet's header tells a shared queue who sent it. */
	config->shared_receives = read_switch("FI_OFI_RXM_USE_SRX", false) &&
				  !quirks->headerless_tagged;
	config->core_tx_size = read_depth("FI_OFI_RXM_MSG_TX_SIZE", 128);
	config->core_rx_size = read_depth("FI_OFI_RXM_MSG_RX_SIZE",
					  config->shared_receives ? 4096 : 128);
	config->expected_peers = read_depth("FI_UNIVERSE_SIZE", 1024);
	config->event_interval =
		read_size("FI_OFI_RXM_CM_PROGRESS_INTERVAL", 1000) / 1000;
	config->rendezvous_by_write =
		read_switch("FI_OFI_RXM_USE_RNDV_WRITE", false);
	config->progress_thread =
		read_switch("FI_OFI_RXM_DATA_AUTO_PROGRESS", false);
	config->removal_disconnects =
		read_switch("FI_AV_REMOVE_CLEANUP", false);
}
