/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * fi_settle why, from snapshots to each form of output. The input describes a
 * few processes, which are written as JSON; its last bytes may then damage
 * that.
 */
#include <getopt.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "grammar.h"
#include "snapshot/json.h"
#include "tool/tool.h"

#define PROCESSES 6
#define EACH 3

static struct settle_name name_of(uint8_t number)
{
	number %= PROCESSES + 2;
	return (struct settle_name){ number > PROCESSES ? 0 : AF_INET,
				     1,
				     { 10, 0, 0, number } };
}

static struct operations take_operations(struct fuzz_input *input,
					 struct operation *all,
					 enum operation_state state)
{
	struct operations list = { all, fuzz_byte(input) % (EACH + 1) };

	for (size_t i = 0; i < list.count; i++) {
		uint8_t how = fuzz_byte(input);

		all[i] = (struct operation){
			.kind = how & 1 && state != UNEXPECTED ? SETTLE_TRECV :
								 SETTLE_TSEND,
			.state = state,
			.peer = name_of(fuzz_byte(input)),
			.tag = (uint64_t)(how >> 1 & 3) |
			       (uint64_t)(how >> 3 & 1) << 34,
			.age_ms = 60000
		};
	}
	return list;
}

static void write_process(FILE *out, struct fuzz_input *input, int rank)
{
	static const uint64_t times[] = { 60000, 0, 5000, UNKNOWN };
	struct operation pending[EACH], unexpected[EACH];
	uint8_t how = fuzz_byte(input), kind = fuzz_byte(input);
	struct peer peer = { .name = name_of(fuzz_byte(input)),
			     .state = fuzz_byte(input) % SETTLE_PEER_STATES,
			     .age_ms = 60000 };
	struct endpoint endpoint = { .type = FI_EP_RDM,
				     .name = name_of((uint8_t)rank),
				     .peers = &peer,
				     .peer_count = 1 };
	struct process process = {
		.pid = rank + 1,
		.rank = kind & 1 ? -1 : rank,
		.state = how >> 4 & 1 ? STOPPED : SLEEPING,
		.library = OPEN_MPI,
		.occasion = (how >> 5) % OCCASIONS,
		.job = { kind & 2 ? (char)('a' + (kind >> 2 & 1)) : '\0' },
		.snapshot = { .endpoints = &endpoint,
			      .count = 1,
			      .activity = { times[how & 3],
					    times[(how >> 2 & 3) ^ 1], 0 } }
	};

	endpoint.pending = take_operations(input, pending, AWAITING_PEER);
	endpoint.unexpected = take_operations(input, unexpected, UNEXPECTED);
	json_write_process(out, &process);
}

static void explain(int fd, char *form, bool damaged)
{
	char *path = must_format("/proc/self/fd/%d", fd),
	     *argv[] = { "why", path, form, NULL };
	FILE *out = stdout, *err = stderr;
	struct text text;
	int status;

	stdout = stderr = text_open(&text);
	optind = 0;
	status = command_why(form ? 3 : 2, argv);
	stdout = out;
	stderr = err;
	check_terminal(text_close(&text));
	FUZZ_CHECK(damaged || (status != TOOL_PROBLEM && status != TOOL_USAGE));
	free(text.bytes);
	free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char *const forms[] = { NULL, "--json", "--html" };
	struct fuzz_input input = { data, size };
	int fd = memfd_create("snapshots", 0),
	    count = fuzz_byte(&input) % PROCESSES;
	bool damaged = fuzz_byte(&input) & 0x80;
	struct text json;

	text_open(&json);
	for (int rank = 0; rank <= count; rank++)
		write_process(json.out, &input, rank);
	text_close(&json);
	while (damaged && input.left) {
		uint16_t place;

		fuzz_take(&input, &place, sizeof(place));
		json.bytes[place % json.size] = (char)fuzz_byte(&input);
	}
	FUZZ_CHECK(write(fd, json.bytes, json.size) == (ssize_t)json.size);
	for (size_t i = 0; i < settle_count_of(forms); i++)
		explain(fd, forms[i], damaged);
	free(json.bytes);
	close(fd);
	return 0;
}
