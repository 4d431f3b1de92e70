/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * All that fi_settle reads of a process, through to each form of output. The
 * target reads itself, with its stat and environ files replaced.
 *
 * Random bytes would never make a linked list, so the input edits a sound
 * state. It is: the stat line, the environment with ; between variables, and a
 * provider name, each ended by a zero byte; then the edits.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "status/layout.h"
#include "fuzz.h"
#include "grammar.h"
#include "snapshot/json.h"
#include "tool/print.h"

#define ENDPOINTS 3
#define OPS 24
#define AGED 20
#define METRICS 9
/* Not the state's real address, which would differ from run to run. */
#define BASE 0x10000000UL

static struct state {
	struct settle_status_header header;
	struct settle_ep_status endpoints[ENDPOINTS];
	struct settle_queue sends, receives, empty;
	struct settle_names names;
	struct settle_name by_addr[4];
	struct settle_op ops[OPS];
	struct settle_rdm_status rdm;
	struct settle_peer_status peer;
} state;

static int state_fd, stat_fd, environ_fd;

int __real_openat(int directory, const char *name, int flags, ...);

int __wrap_openat(int directory, const char *name, int flags, ...)
{
	int fd = !strcmp(name, "stat")	  ? stat_fd :
		 !strcmp(name, "environ") ? environ_fd :
					    -1;

	if (fd < 0)
		return __real_openat(directory, name, flags);
	lseek(fd, 0, SEEK_SET);
	return dup(fd);
}

static void *remote(const void *local)
{
	return (void *)(BASE + (uintptr_t)local - (uintptr_t)&state);
}

/* An aged list of sends, then a ring of receives with one free entry. */
static void build_operations(void)
{
	state.sends.stamped.first = remote(state.ops);
	state.receives.oldest = remote(&state.ops[AGED]);
	state.receives.next_free = remote(&state.ops[OPS - 1]);
	for (int i = 0; i < OPS; i++) {
		struct settle_op *op = &state.ops[i];

		op->prev = i ? remote(op - 1) : NULL;
		op->next = i == AGED - 1 ? NULL : remote(op + 1);
		op->queue = remote(i < AGED ? &state.sends : &state.receives);
		op->state = i < AGED ? SETTLE_OP_STAMPED : 0;
		op->kind = i % SETTLE_KINDS;
		op->addr = i;
	}
}

static void build_rdm(void)
{
	state.endpoints->rdm = remote(&state.rdm);
	state.rdm.peers.next = remote(&state.peer);
	state.rdm.former_peers.next = remote(&state.rdm.former_peers);
	state.rdm.notes->peer = remote(&state.peer);
	state.rdm.probe.since = state.peer.retry.since = 1;
	state.peer.link.next = state.peer.link.prev = remote(&state.rdm.peers);
	state.peer.state = SETTLE_PEER_CRASHED;
}

static void build(const char *provider)
{
	memset(&state, 0, sizeof(state));
	memcpy(state.header.magic, SETTLE_STATUS_MAGIC,
	       sizeof(state.header.magic));
	memcpy(state.header.release, provider,
	       strnlen(provider, sizeof(state.header.release)));
	state.header.version = SETTLE_STATUS_VERSION;
	state.header.endpoints = remote(state.endpoints);
	state.header.segment_count = 1;
	state.header.segments[0] =
		(struct settle_segment){ BASE, 0, sizeof(state) };
	state.names = (struct settle_names){ remote(state.by_addr), 4 };
	state.by_addr[0].family = AF_INET;
	state.by_addr[1].family = AF_INET6;
	for (int i = 0; i < ENDPOINTS; i++) {
		struct settle_ep_status *status = &state.endpoints[i];

		status->prev = i ? remote(status - 1) : NULL;
		status->next = i + 1 < ENDPOINTS ? remote(status + 1) : NULL;
		status->sends = remote(i ? &state.empty : &state.sends);
		status->receives = remote(i ? &state.empty : &state.receives);
		status->names = remote(&state.names);
		status->type = FI_EP_RDM - i;
		memcpy(status->provider, provider,
		       strnlen(provider, sizeof(status->provider)));
	}
	build_operations();
	build_rdm();
}

/* A byte of the state, leaving out all but two of the header's segments. */
static char *take_place(struct fuzz_input *input)
{
	const size_t head = offsetof(struct state, header.segments[2]);
	const size_t gap = sizeof(state.header) - head;
	uint16_t number;
	size_t offset;

	fuzz_take(input, &number, sizeof(number));
	offset = number % (sizeof(state) - gap);
	return (char *)&state + offset + (offset < head ? 0 : gap);
}

/* Returns the size of the file. */
static size_t edit(struct fuzz_input *input)
{
	size_t size = sizeof(state);

	while (input->left) {
		uint8_t how = fuzz_byte(input) % 8;
		char *byte = take_place(input);
		void **word = (void **)((uintptr_t)byte & ~7UL);

		if (how < 3)
			*byte = (char)fuzz_byte(input);
		else if (how < 5)
			fuzz_take(input, word, sizeof(*word));
		else if (how < 7)
			*word = remote(take_place(input));
		else
			size = (size_t)(byte - (char *)&state);
	}
	return size;
}

static void store(int fd, const void *data, size_t size)
{
	FUZZ_CHECK(pwrite(fd, data, size, 0) == (ssize_t)size);
	FUZZ_CHECK(!ftruncate(fd, (off_t)size));
}

static void store_environment(char *text)
{
	size_t length = strlen(text);

	for (char *at = text; (at = strchr(at, ';'));)
		*at++ = '\0';
	store(environ_fd, text, length);
}

static struct {
	FILE *out, *err;
	char *text;
	size_t size;
} capture;

static void begin_capture(void)
{
	free(capture.text);
	capture.out = stdout;
	capture.err = stderr;
	stdout = stderr = open_memstream(&capture.text, &capture.size);
}

static const char *end_capture(void)
{
	fclose(stdout);
	stdout = capture.out;
	stderr = capture.err;
	FUZZ_CHECK(strlen(capture.text) == capture.size);
	return capture.text;
}

#define OUTPUT_OF(call) (begin_capture(), (call), end_capture())

/* Whatever the file claims, it yields no more records than it has room for. */
static void check_snapshot(const struct snapshot *snapshot, size_t file_size)
{
	uint64_t pending = 0;

	for (size_t i = 0; i < snapshot->count; i++) {
		const struct endpoint *endpoint = &snapshot->endpoints[i];
		uint64_t age = snapshot->oldest_age_ms;

		FUZZ_CHECK(!i || endpoint[-1].serial <= endpoint->serial);
		for (size_t j = 0; j < endpoint->pending.count; j++) {
			const struct operation *operation =
				&endpoint->pending.all[j];

			FUZZ_CHECK(operation->kind < SETTLE_KINDS);
			FUZZ_CHECK(operation->standing ||
				   operation->age_ms <= age);
			age = operation->standing ? 0 : operation->age_ms;
		}
		pending += endpoint->pending.count;
	}
	FUZZ_CHECK(pending == snapshot->pending);
	FUZZ_CHECK((pending + snapshot->count) * sizeof(struct settle_op) <=
		   file_size);
}

/* No text of the process's may add a line, a key or a label. */
static void check_output(const struct processes *processes)
{
	struct process *process = processes->all;
	struct snapshot *snapshot = &process->snapshot;
	size_t listed = snapshot->pending, lines;

	for (size_t i = 0; i < snapshot->count; i++)
		listed += snapshot->endpoints[i].attempts.count +
			  snapshot->endpoints[i].unexpected.count;

	FUZZ_CHECK(check_json(OUTPUT_OF(json_write_process(stdout, process)),
			      "kind") == listed);
	FUZZ_CHECK(check_json(capture.text, "state") == listed + 1);
	FUZZ_CHECK(check_json(OUTPUT_OF(json_write_list(stdout, process, 1)),
			      "pid") == 1);
	FUZZ_CHECK(check_prometheus(OUTPUT_OF(print_metrics(processes))) ==
		   METRICS * (process->rank < 0 ? 2U : 3U));
	FUZZ_CHECK(check_terminal(OUTPUT_OF(print_process_list(processes))) ==
		   2);
	FUZZ_CHECK(check_terminal(OUTPUT_OF(print_process(process, true))) >
		   snapshot->pending);

	lines = check_terminal(OUTPUT_OF(print_process(process, false)));
	process->name[0] = '\0';
	for (size_t i = 0; i < snapshot->count; i++)
		snapshot->endpoints[i].provider[0] = '\0';
	FUZZ_CHECK(check_terminal(OUTPUT_OF(print_process(process, false))) ==
		   lines);
}

/* With such a stat line, only an edit excuses a complaint. */
static bool is_running(const char *stat)
{
	const char *name_end = strrchr(stat, ')');

	return strlen(stat) < 100 && name_end &&
	       memchr(stat, '(', (size_t)(name_end - stat)) &&
	       (!strncmp(name_end, ") R", 3) || !strncmp(name_end, ") S", 3));
}

static void check_reading(size_t file_size, bool edited, bool running)
{
	struct processes processes = { 0 };
	size_t complaints =
		check_terminal(OUTPUT_OF(processes_add(&processes, getpid())));

	FUZZ_CHECK(complaints + processes.count == 1);
	FUZZ_CHECK(processes.count || edited || !running);
	if (processes.count) {
		const struct snapshot *snapshot = &processes.all->snapshot;

		FUZZ_CHECK(edited ||
			   (!snapshot->torn && snapshot->count == ENDPOINTS &&
			    snapshot->pending == OPS - 1));
		check_snapshot(snapshot, file_size);
		check_output(&processes);
	}
	processes_free(&processes);
}

int LLVMFuzzerInitialize(int *argc settle_unused, char ***argv settle_unused)
{
	state_fd = memfd_create(SETTLE_STATUS_FILE, 0);
	stat_fd = memfd_create("stat", 0);
	environ_fd = memfd_create("environ", 0);
	FUZZ_CHECK(state_fd >= 0 && stat_fd >= 0 && environ_fd >= 0);
	return setenv("NO_COLOR", "1", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz_input input = { data, size };
	char *stat = fuzz_text(&input, '\0');
	char *environment = fuzz_text(&input, '\0');
	char *provider = fuzz_text(&input, '\0');
	bool edited = input.left;

	store(stat_fd, stat, strlen(stat));
	store_environment(environment);
	build(provider);
	size = edit(&input);
	store(state_fd, &state, size);
	check_reading(size, edited, is_running(stat));
	free(provider);
	free(environment);
	free(stat);
	return 0;
}
