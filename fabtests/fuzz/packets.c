/* SPDX-License-Identifier: BSD-2-Clause */
/* A connected peer sends any packets, while the application goes about its
 * work. */
#include "forge.h"

static void connect_soundly(struct link *link, bool with_credits)
{
	struct settle_connect_data data = stranger_connect_data();

	if (with_credits)
		data.flow_control = SETTLE_FLOW_ON;
	stranger_hang_up(link);
	victim_progress();
	stranger_connect(link, &data, sizeof(data));
	victim_progress();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { data, size };
	struct link *link = stranger.links;

	victim_begin(&input);
	connect_soundly(link, fuzz_byte(&input) & 1);
	FUZZ_CHECK(link->conn_id && !victim_is_healthy_id(link->conn_id));
	while (input.left) {
		uint8_t step = fuzz_byte(&input);

		if (step % 16 < 7)
			forge_packet(&input, link);
		else if (step % 16 < 14)
			victim_act(&input);
		else if (step % 16 == 14)
			forge_access(&input, link);
		else
			connect_soundly(link, step & 16);
		if (step & 0x80)
			victim_progress();
	}
	victim_end();
	return 0;
}
