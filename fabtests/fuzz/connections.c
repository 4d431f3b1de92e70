/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A peer connects, accepts, rejects, restarts and hangs up with any data and in
 * any order, and its provider adds events of its own.
 */
#include "forge.h"

union cm_data {
	struct settle_connect_request connect;
	struct settle_connect_accept accept;
	struct settle_connect_reject reject;
	char bytes[SP_CM_DATA];
};

static size_t spoil(struct fuzz_input *input, union cm_data *data, size_t size)
{
	uint8_t any_size = fuzz_byte(input);

	forge_flaws(input, data, sizeof(*data));
	return any_size & 0x80 ? any_size % (sizeof(*data) + 1) : size;
}

static void request(struct fuzz_input *input, struct link *link)
{
	union cm_data data = { .bytes = { 0 } };
	uint8_t pid = fuzz_byte(input);
	size_t size;

	data.connect.rxm = stranger_connect_data();
	data.connect.rxm.id = (uint64_t)pid << 32;
	if (pid & 0x80)
		data.connect.hello = stranger_hello(
			pid & (SETTLE_HELLO_RESUMES | SETTLE_HELLO_ACCEPTOR));
	size = spoil(input, &data, sizeof(data.connect));
	/* Nothing tells that from a restart of the healthy peer. */
	if (data.connect.rxm.port == FIRST_PORT + 1)
		data.connect.rxm.port = 0;
	stranger_connect(link, &data, size);
}

static void answer(struct fuzz_input *input, struct link *link, bool accepts)
{
	union cm_data data = { .bytes = { 0 } };
	uint8_t choice = fuzz_byte(input);

	if (choice & 0x80)
		*(accepts ? &data.accept.hello : &data.reject.hello) =
			stranger_hello(SETTLE_HELLO_ANSWER |
				       (choice & (SETTLE_HELLO_RESUMES |
						  SETTLE_HELLO_UNKNOWN)));
	if (accepts) {
		data.accept.rxm.id = (uint64_t)choice << 32;
		data.accept.rxm.flow_control = SETTLE_FLOW_OFF;
		stranger_accept(link, &data,
				spoil(input, &data, sizeof(data.accept)));
	} else {
		data.reject.rxm =
			(struct settle_reject_data){ SETTLE_CM_VERSION,
						     choice % 4 };
		stranger_reject(&data,
				spoil(input, &data, sizeof(data.reject)));
	}
}

static void invent_event(struct fuzz_input *input, struct link *link)
{
	static const int errors[] = { 0, 0, FI_ECONNREFUSED, FI_ETIMEDOUT,
				      FI_EIO };
	struct sp_ep *end = link->ep ? ((struct sp_ep *)link->ep)->peer : NULL;
	union cm_data data = { .reject.rxm = { SETTLE_CM_VERSION,
					       SETTLE_REJECT_ALREADY } };
	uint8_t choice = fuzz_byte(input);
	size_t size = spoil(input, &data, sizeof(data.accept));

	if (end)
		sp_send_event(end, choice & 0x80 ? FI_SHUTDOWN : FI_CONNECTED,
			      &data, size)
			->err = errors[choice % FT_COUNT(errors)];
}

static void take_step(struct fuzz_input *input, struct link *link,
		      unsigned int step)
{
	switch (step) {
	case 0:
		request(input, link);
		break;
	case 1:
	case 2:
		answer(input, link, step == 1);
		break;
	case 3:
		stranger_hang_up(link);
		break;
	case 4:
		/* As when its host restarts: the victim hears nothing. */
		if (link->ep)
			((struct sp_ep *)link->ep)->isolated = true;
		break;
	case 5:
		stranger_listen(fuzz_byte(input) & 1);
		break;
	case 6:
		invent_event(input, link);
		break;
	case 7:
		forge_packet(input, link);
		break;
	default:
		victim_act(input);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { data, size };

	victim_begin(&input);
	while (input.left) {
		uint8_t step = fuzz_byte(&input);

		take_step(&input,
			  &stranger.links[(step >> 4 & 7) % STRANGER_LINKS],
			  step % 16);
		if (step & 0x80)
			victim_progress();
	}
	victim_end();
	return 0;
}
