/* SPDX-License-Identifier: BSD-2-Clause */
#include "member.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAP_MS 1
#define LONGEST_NAP_MS 25
#define BURST 4
#define MOST_DESCRIPTORS 48

struct member self;

/* The survivors have one each, and the others draw one for each life. */
static const struct habit {
	bool sleeps;
	bool passes_no_descriptors;
	bool unlocked;
	bool auto_progress;
	bool narrow_sockets;
} habits[] = {
	{ .unlocked = true, .narrow_sockets = true },
	{ .sleeps = true, .passes_no_descriptors = true },
	{ .sleeps = true, .auto_progress = true },
	{ .passes_no_descriptors = true, .narrow_sockets = true },
	{ .sleeps = true, .narrow_sockets = true },
};

static void ask_for_auto_progress(struct fi_info *hints)
{
	hints->domain_attr->data_progress = FI_PROGRESS_AUTO;
}

static struct ft_node *open_node(const struct habit *habit)
{
	const struct ft_config config = {
		.service = self.seat->port,
		.caps = FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC |
			FI_DIRECTED_RECV | FI_MULTI_RECV,
		.threading =
			habit->unlocked ? FI_THREAD_DOMAIN : FI_THREAD_SAFE,
		.wait = habit->sleeps ? FI_WAIT_FD : FI_WAIT_NONE,
		.tx_size = 64,
		.rx_size = 64,
		.no_mr_local = habit->passes_no_descriptors,
		.adjust_hints =
			habit->auto_progress ? ask_for_auto_progress : NULL,
	};

	return ft_node_open(&config);
}

static void open_buffers(void)
{
	size_t size = options.largest;
	struct ft_buf *all = ft_buf_open(self.node, SLOTS * size);

	self.desc = all->desc;
	for (size_t i = 0; i < SLOTS; i++)
		self.slots[i].data = all->data + i * size;
	self.window = ft_buf_open(self.node, size);
	payload_fill(self.window->data, size, WINDOW_SEED);
	self.seat->window_addr = self.window->remote.addr;
	self.seat->window_key = self.window->remote.key;
}

static void open_endpoint(void)
{
	struct ft_node *node = self.node;
	size_t room = largest_untagged();

	FT_OK(fi_endpoint(node->domain, node->info, &self.ep, NULL));
	FT_OK(fi_ep_bind(self.ep, &node->av->fid, 0));
	FT_OK(fi_ep_bind(self.ep, &node->tx_cq->fid, FI_TRANSMIT | FI_RECV));
	FT_OK(fi_setopt(&self.ep->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV,
			&room, sizeof(room)));
	FT_OK(fi_enable(self.ep));
}

static void swap_names(void)
{
	if (!self.seat->named)
		self.seat->name = ft_name_of(&self.ep->fid);
	self.seat->named = true;
	for (int i = 0; i < MEMBERS; i++) {
		const struct seat *seat = &board->seats[i];

		FT_REPEAT((void)0, seat->named);
		FT_EQ(fi_av_insert(self.node->av, seat->name.bytes, 1,
				   &self.addrs[i], 0, NULL),
		      1);
	}
	self.seat->open = true;
}

/* Now and then it posts no receives, so that messages come unexpected. */
static void make_traffic(void)
{
	static bool receiving = true;

	if (ft_one_in(receiving ? 16 : 4))
		receiving = !receiving;
	for (size_t i = ft_random_below(BURST + 1); i; i--)
		post_transmit();
	for (size_t i = 0; receiving && i < BURST + 2; i++)
		post_receive(i >= BURST);
	for (; self.seat->cancels_wanted; self.seat->cancels_wanted--)
		cancel_at_random();
}

static unsigned int count_owed(void)
{
	unsigned int count = 0;

	for (size_t i = 0; i < SLOTS; i++)
		count += is_owed(&self.slots[i]);
	return count;
}

static void take_stock(void)
{
	for (size_t i = 0; i < SLOTS; i++)
		judge_poison(&self.slots[i]);
	judge_window();
	self.seat->usage = ft_measure_usage();
}

static void take_turn(void)
{
	unsigned int step = board->step;
	enum phase phase = board->phase;

	if (phase == PHASE_TRAFFIC)
		make_traffic();
	for (size_t i = 0; phase == PHASE_DRAIN && i < BURST; i++)
		post_receive(true);
	if (phase == PHASE_REST)
		cancel_receives();
	self.seat->owed = count_owed();
	if (phase < PHASE_DRAIN || self.seat->owed ||
	    self.seat->step_done == step)
		return;
	if (phase == PHASE_REST)
		take_stock();
	self.seat->step_done = step;
}

/* The supervisor has given up on these, and has counted them. */
static void write_off_owed(void)
{
	for (size_t i = 0; i < SLOTS; i++) {
		if (!is_owed(&self.slots[i]))
			continue;
		if (!options.stock)
			printf("member %d still waits for %s\n", self.index,
			       describe(&self.slots[i]));
		self.slots[i].written_off = true;
	}
}

static void close_endpoint(void)
{
	if (board->phase >= PHASE_DRAIN)
		write_off_owed();
	FT_CLOSE(self.ep);
	self.closed = true;
	judge_completions(0);
	for (size_t i = 0; i < SLOTS; i++) {
		if (self.slots[i].context && !self.slots[i].written_off)
			fault(COUNT_LOST_AT_CLOSE, 1, "member %d closed on %s",
			      self.index, describe(&self.slots[i]));
		self.slots[i].context = NULL;
	}
}

/* To its peers, a restart under the same process id. */
static void reopen_endpoint(void)
{
	close_endpoint();
	self.seat->deaths++;
	open_endpoint();
	self.closed = false;
	self.seat->must_reopen = false;
}

static void close_everything(void)
{
	close_endpoint();
	take_stock();
	/* Stock libfabric cannot always close the rest, and is not asked to. */
	if (!options.stock)
		ft_node_close(self.node);
}

/* On loopback a message would else arrive whole, or not at all. */
static void narrow_sockets(void)
{
	const int size = 32 << 10;

	for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
		setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
}

/* Leaves the processor to others, above all to one that is starting. */
static void rest(int64_t worked_ms)
{
	if (board->phase == PHASE_HUSH || worked_ms > LONGEST_NAP_MS)
		ft_sleep_ms(LONGEST_NAP_MS);
	else
		ft_sleep_ms(1 + (int)worked_ms);
}

void member_live(int index)
{
	const struct habit *habit;

	self.index = index;
	self.seat = &board->seats[index];
	ft_random_seed((uint64_t)options.seed << 32 ^
		       (self.seat->deaths * MEMBERS + index + 1));
	habit = &habits[index < SURVIVORS ? (size_t)index :
					    ft_random_below(FT_COUNT(habits))];
	self.node = open_node(habit);
	open_buffers();
	open_endpoint();
	swap_names();
	while (!self.seat->must_close) {
		int64_t start = ft_now_ms();

		if (habit->narrow_sockets && ft_provider_has("tcp") &&
		    ft_one_in(8))
			narrow_sockets();
		if (self.seat->must_reopen)
			reopen_endpoint();
		take_turn();
		judge_completions(habit->sleeps ? NAP_MS : 0);
		rest(ft_now_ms() - start);
	}
	close_everything();
	fflush(NULL);
	_exit(0);
}
