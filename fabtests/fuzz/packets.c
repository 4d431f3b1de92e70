/* SPDX-License-Identifier: BSD-2-Clause */
/* A connected peer sends any packets, while the application goes about its
 * work. */
#include "forge.h"

enum {
	WITH_CREDITS = 1,
	WITH_SESSION = 2,
	RESUMING = 4,
};

static void connect_soundly(struct link *link, unsigned int how)
{
	struct settle_connect_request data = { .rxm = stranger_connect_data() };
	bool resumes = how & RESUMING && stranger.hello.magic;

	if (how & WITH_CREDITS)
		data.rxm.flow_control = SETTLE_FLOW_ON;
	stranger_hang_up(link);
	victim_progress();
	if (how & WITH_SESSION || resumes)
		data.hello = stranger_hello(resumes ? SETTLE_HELLO_RESUMES : 0);
	if (!resumes)
		link->sent = 0;
	stranger_connect(link, &data,
			 data.hello.magic ? sizeof(data) : sizeof(data.rxm));
	victim_progress();
	if (data.hello.magic && !resumes)
		forge_packet(
			&(struct fuzz_input){
				(const uint8_t[]){ FORGE_INTRODUCTION }, 1 },
			link);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { data, size };
	struct link *link = stranger.links;

	victim_begin(&input);
	connect_soundly(link, fuzz_byte(&input));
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
			connect_soundly(link, step >> 4);
		if (step & 0x80)
			victim_progress();
	}
	victim_end();
	return 0;
}
