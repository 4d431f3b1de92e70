/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * ucx plain|peer   takes turns (see turn.h) with both workers in one thread,
 *                  without or with UCP_ERR_HANDLING_MODE_PEER
 * ucx apart        the same in that mode, with two processes
 * ucx know MS      time to know, in that mode, waiting MS at most
 */
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ucp/api/ucp.h>

#include "turn.h"

#define REQUIRE(condition) require(condition, #condition)

struct side {
	ucp_worker_h worker;
	ucp_address_t *address;
	size_t address_size;
	ucp_ep_h ep;
	int pending;
	int failed;
	int others;
	char out[BENCH_MAX_SIZE];
	char in[BENCH_MAX_SIZE];
};

static struct side initiator, responder;

static void require(bool holds, const char *text)
{
	if (holds)
		return;
	printf("ucx: not true: %s\n", text);
	exit(1);
}

static void open_side(struct side *side)
{
	const ucp_params_t params = { .field_mask = UCP_PARAM_FIELD_FEATURES,
				      .features = UCP_FEATURE_TAG };
	const ucp_worker_params_t worker_params = { 0 };
	ucp_context_h context;

	REQUIRE(!ucp_init(&params, NULL, &context));
	REQUIRE(!ucp_worker_create(context, &worker_params, &side->worker));
	REQUIRE(!ucp_worker_get_address(side->worker, &side->address,
					&side->address_size));
	memset(side->out, 1, sizeof(side->out));
}

static void endpoint_failed(void *argument, ucp_ep_h ep, ucs_status_t status)
{
	struct side *side = argument;

	(void)ep;
	side->failed += status != UCS_OK;
}

static void aim(struct side *side, const void *address, bool peer_mode)
{
	ucp_ep_params_t params = {
		.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
		.address = address,
		.err_mode = UCP_ERR_HANDLING_MODE_PEER,
		.err_handler = { endpoint_failed, side },
	};

	if (peer_mode)
		params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
				     UCP_EP_PARAM_FIELD_ERR_HANDLER;
	REQUIRE(!ucp_ep_create(side->worker, &params, &side->ep));
}

static void sent(void *request, ucs_status_t status, void *argument)
{
	struct side *side = argument;

	side->pending--;
	side->failed += status != UCS_OK;
	ucp_request_free(request);
}

static void received(void *request, ucs_status_t status,
		     const ucp_tag_recv_info_t *info, void *argument)
{
	(void)info;
	sent(request, status, argument);
}

static void post(struct side *side, bool sending, int count, size_t size)
{
	ucp_request_param_t param = {
		.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
				UCP_OP_ATTR_FIELD_USER_DATA,
		.user_data = side,
	};
	ucs_status_ptr_t request;

	if (sending)
		param.cb.send = sent;
	else
		param.cb.recv = received;
	while (count--) {
		request = sending ?
				  ucp_tag_send_nbx(side->ep, side->out, size, 0,
						   &param) :
				  ucp_tag_recv_nbx(side->worker, side->in, size,
						   0, UINT64_MAX, &param);
		REQUIRE(!UCS_PTR_IS_ERR(request));
		side->pending += request != NULL;
	}
}

static void await(const struct side *side)
{
	while (side->pending) {
		if (initiator.worker)
			ucp_worker_progress(initiator.worker);
		if (responder.worker)
			ucp_worker_progress(responder.worker);
	}
	REQUIRE(!side->failed);
}

static void take_turns(bool peer_mode)
{
	struct bench_turn turn;

	open_side(&initiator);
	open_side(&responder);
	aim(&initiator, responder.address, peer_mode);
	aim(&responder, initiator.address, peer_mode);
	while (bench_read_turn(&turn)) {
		int64_t start = bench_now(CLOCK_THREAD_CPUTIME_ID);

		for (int i = 0; i < turn.iterations; i++) {
			post(&responder, false, turn.window, turn.size);
			post(&initiator, false, 1, bench_reply_size(&turn));
			post(&initiator, true, turn.window, turn.size);
			await(&responder);
			post(&responder, true, 1, bench_reply_size(&turn));
			await(&initiator);
		}
		await(&responder);
		bench_answer(bench_now(CLOCK_THREAD_CPUTIME_ID) - start);
	}
}

static void drain_for(struct side *side, int64_t limit_ms)
{
	int64_t end = bench_now(CLOCK_MONOTONIC) + limit_ms * 1000000;

	while (side->pending && bench_now(CLOCK_MONOTONIC) < end)
		if (!ucp_worker_progress(side->worker))
			sched_yield();
}

/* Answers one message, to prove the connection, and receives no other. */
static _Noreturn void be_victim(void)
{
	post(&responder, false, 1, 1);
	drain_for(&responder, 30000);
	post(&responder, true, 1, 1);
	for (;;)
		if (!ucp_worker_progress(responder.worker))
			usleep(1000);
}

static void meet(struct side *side, int fd)
{
	char address[4096];

	open_side(side);
	REQUIRE(send(fd, side->address, side->address_size, 0) > 0);
	REQUIRE(recv(fd, address, sizeof(address), 0) > 0);
	aim(side, address, true);
}

static void post_others(struct side *side, int count)
{
	const ucp_request_param_t param = { 0 };

	for (; side->others < count; side->others++)
		REQUIRE(!UCS_PTR_IS_ERR(ucp_tag_recv_nbx(side->worker, NULL, 0,
							 side->others + 1,
							 UINT64_MAX, &param)));
}

static _Noreturn void respond(int fd)
{
	struct bench_turn turn;

	meet(&responder, fd);
	while (recv(fd, &turn, sizeof(turn), 0) == sizeof(turn)) {
		post_others(&responder, turn.others);
		post(&responder, false, turn.window, turn.size);
		REQUIRE(send(fd, "", 1, 0) == 1);
		for (int left = turn.iterations; left; left--) {
			await(&responder);
			post(&responder, false, left > 1 ? turn.window : 0,
			     turn.size);
			post(&responder, true, 1, bench_reply_size(&turn));
		}
		await(&responder);
	}
	_exit(0);
}

/* Returns each process's end of a socket pair. */
static int fork_responder(pid_t *pid)
{
	int fds[2];

	REQUIRE(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, fds));
	*pid = fork();
	REQUIRE(*pid >= 0);
	close(fds[!*pid]);
	if (!*pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return fds[*pid != 0];
}

static void take_turns_apart(void)
{
	struct bench_turn turn;
	pid_t pid;
	int fd = fork_responder(&pid);
	char ready;

	bench_keep_apart(!pid);
	if (!pid)
		respond(fd);
	meet(&initiator, fd);
	while (bench_read_turn(&turn)) {
		int64_t start;

		post_others(&initiator, turn.others);
		REQUIRE(send(fd, &turn, sizeof(turn), 0) > 0 &&
			recv(fd, &ready, 1, 0) == 1);
		start = bench_now(CLOCK_MONOTONIC);
		for (int i = 0; i < turn.iterations; i++) {
			post(&initiator, false, 1, bench_reply_size(&turn));
			post(&initiator, true, turn.window, turn.size);
			await(&initiator);
		}
		bench_answer(bench_now(CLOCK_MONOTONIC) - start);
	}
}

static void time_to_know(long limit_ms)
{
	int64_t killed_at, gone_at;
	pid_t pid;
	int fd = fork_responder(&pid);

	if (!pid) {
		meet(&responder, fd);
		be_victim();
	}
	meet(&initiator, fd);
	post(&initiator, false, 1, 1);
	post(&initiator, true, 1, 1);
	drain_for(&initiator, 30000);
	post(&initiator, true, BENCH_DOOMED_SENDS, BENCH_MAX_SIZE);
	drain_for(&initiator, BENCH_SETTLING_MS);
	REQUIRE(initiator.pending == BENCH_DOOMED_SENDS);

	killed_at = bench_now(CLOCK_MONOTONIC);
	REQUIRE(!kill(pid, SIGKILL) && waitpid(pid, NULL, 0) == pid);
	gone_at = bench_now(CLOCK_MONOTONIC);
	drain_for(&initiator, limit_ms);
	bench_report_loss(initiator.pending, killed_at, gone_at);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "know")) {
		time_to_know(strtol(argv[2], NULL, 10));
	} else if (argc == 2 && !strcmp(argv[1], "peer")) {
		take_turns(true);
	} else if (argc == 2 && !strcmp(argv[1], "apart")) {
		take_turns_apart();
	} else if (argc == 2 && !strcmp(argv[1], "plain")) {
		take_turns(false);
	} else {
		fprintf(stderr, "usage: %s plain | peer | apart | know MS\n",
			argv[0]);
		return 2;
	}
	return 0;
}
