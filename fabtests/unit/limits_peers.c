/* SPDX-License-Identifier: BSD-2-Clause */
/* Many peers of one RDM endpoint, on tcp;ofi_rxm with the hook. */
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>
#include <signal.h>
#include <sys/wait.h>

#include <rdma/fi_cm.h>

#include "limits_support.h"
#include "capture.h"
#include "peer.h"

#define MANY 100000
#define MOST (1 << 20)
#define CONNECTED 1000
/* A power of two: one more makes the layer double its list of addresses. */
#define FULL_LIST 65536
#define KNOCKS_AT_ONCE 50

static struct ft_site site;
static struct ft_lane lane;
static struct account account;
static in_port_t deaf_port;

/* Holds a port without listening, so that connections to it are refused. */
static void reserve_deaf_port(void)
{
	struct sockaddr_in name = { .sin_family = AF_INET };
	socklen_t size = sizeof(name);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	FT_OK(bind(fd, (struct sockaddr *)&name, size));
	FT_OK(getsockname(fd, (struct sockaddr *)&name, &size));
	deaf_port = name.sin_port;
}

static struct sockaddr_in absent_name(uint32_t number)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = deaf_port,
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK + number),
	};
}

static fi_addr_t insert_absent(uint32_t number)
{
	struct sockaddr_in name = absent_name(number);
	fi_addr_t addr;

	FT_EQ(fi_av_insert(site.av, &name, 1, &addr, 0, NULL), 1);
	return addr;
}

static void set_up(const char *receives)
{
	FT_OK(setenv("FI_HOOK", "settle", 1));
	FT_OK(setenv("FI_OFI_RXM_RX_SIZE", receives, 1));
	ft_shrink_rxm();
	reserve_deaf_port();
	site = ft_site_on_rxm(FI_THREAD_SAFE);
	lane = ft_lane_open(&site, NULL);
	account = account_open(MANY + 1);
}

static void tear_down(void)
{
	FT_OK(fi_close(&lane.ep->fid));
	account_collect(&account, lane.cq);
	account_close(&account);
	FT_OK(fi_close(&lane.cq->fid));
	ft_site_close(&site);
}

static void progress(void)
{
	ft_clock_advance(10000);
	account_collect(&account, lane.cq);
}

static fi_addr_t connect_to(const struct ft_lane *peer)
{
	fi_addr_t addr = ft_lane_address(&site, peer);

	FT_REPEAT((progress(), ft_lane_idle(peer, 1)),
		  !fi_tinject(lane.ep, NULL, 0, addr, 0));
	return addr;
}

/* Returns the address of a peer that was connected and has been found lost. */
static fi_addr_t lose_one(const struct ft_site *far_site)
{
	struct ft_lane victim = ft_lane_open(far_site, NULL);
	fi_addr_t addr = connect_to(&victim);

	FT_OK(account_receive(&account, &lane, addr, 1));
	ft_lane_close(&victim);
	FT_REPEAT(progress(), account.failed == 1);
	return addr;
}

static void await_absent(uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		FT_OK(account_receive(&account, &lane, insert_absent(i), 1));
}

static void hundred_thousand(void)
{
	struct ft_site far_site;

	set_up("131072");
	expect_to_fit_in(256 * MIB);
	await_absent(MANY);
	far_site = ft_site_on_rxm(FI_THREAD_SAFE);
	lose_one(&far_site);
	lift_cap();
	expect_tool_to_see(1, MANY);
	tear_down();
	FT_EQ(account.canceled, MANY);
	ft_site_close(&far_site);
}

/* The last address of the refused insert is no address at all. */
static void out_of_memory(void)
{
	struct sockaddr_in names[3] = { 0 };
	fi_addr_t addrs[3];

	set_up("128");
	await_absent(100);
	for (uint32_t i = 100; i < FULL_LIST - 1; i++)
		insert_absent(i);
	names[0] = absent_name(FULL_LIST - 1);
	names[1] = absent_name(FULL_LIST);
	allow_only(3 * MIB);
	FT_EQ(fi_av_insert(site.av, names, 3, addrs, 0, NULL), 1);
	FT_CHECK(addrs[1] == FI_ADDR_NOTAVAIL && addrs[2] == FI_ADDR_NOTAVAIL);
	FT_EQ(fi_av_insert(site.av, &names[1], 1, addrs, 0, NULL), -FI_ENOMEM);
	lift_cap();
	FT_EQ(fi_av_insert(site.av, names, 2, addrs, 0, NULL), 2);
	FT_OK(account_receive(&account, &lane, addrs[1], 1));
	tear_down();
}

static void thousand_lost_at_once(void)
{
	static struct ft_lane peers[CONNECTED];
	struct ft_site far_site;

	allow_descriptors((size_t)12 * CONNECTED);
	set_up("1024");
	far_site = ft_site_on_rxm(FI_THREAD_SAFE);
	for (size_t i = 0; i < CONNECTED; i++) {
		peers[i] = ft_lane_open(&far_site, NULL);
		FT_OK(account_receive(&account, &lane, connect_to(&peers[i]),
				      1));
	}
	for (size_t i = 0; i < CONNECTED; i++)
		ft_lane_close(&peers[i]);
	FT_REPEAT(progress(), account.failed == CONNECTED);
	tear_down();
	ft_site_close(&far_site);
}

static _Noreturn void connect_and_stay(int channel)
{
	static struct ft_lane peers[CONNECTED];
	struct sockaddr_in name;
	fi_addr_t addr;

	set_up("1024");
	FT_EQ(read(channel, &name, sizeof(name)), sizeof(name));
	FT_EQ(fi_av_insert(site.av, &name, 1, &addr, 0, NULL), 1);
	for (size_t i = 0; i < CONNECTED; i++) {
		peers[i] = ft_lane_open(&site, NULL);
		FT_REPEAT(ft_lane_idle(&peers[i], 1),
			  !fi_tinject(peers[i].ep, NULL, 0, addr, 1));
	}
	raise(SIGKILL);
	abort();
}

static void thousand_crash_in_few_lines(void)
{
	struct sockaddr_in name;
	size_t size = sizeof(name);
	const char *said;
	int channel[2];
	pid_t child;

	allow_descriptors((size_t)12 * CONNECTED);
	FT_OK(pipe(channel));
	child = ft_fork();
	if (!child)
		connect_and_stay(channel[0]);
	set_up("1024");
	FT_OK(fi_getname(&lane.ep->fid, &name, &size));
	FT_EQ(write(channel[1], &name, size), size);
	ft_capture_start();
	FT_REPEAT(ft_lane_idle(&lane, 1), waitpid(child, NULL, WNOHANG));
	for (int i = 0; i < CONNECTED; i++)
		progress();
	said = ft_capture_stop();
	FT_EQ(ft_occurrences(said, "1000 peers are lost"), 1);
	FT_EQ(ft_occurrences(said, "ofi_settle: "), 8);
	tear_down();
}

/* A job's worth of peers found absent since must not push a loss out of mind.
 */
static void loss_is_remembered(void)
{
	struct ft_site far_site;
	fi_addr_t lost;

	set_up("128");
	far_site = ft_site_on_rxm(FI_THREAD_SAFE);
	lost = lose_one(&far_site);
	for (uint32_t i = 0; i < MANY; i++) {
		FT_EQ(fi_tinject(lane.ep, NULL, 0, insert_absent(i), 0),
		      -FI_EAGAIN);
		for (int j = 0; i % KNOCKS_AT_ONCE == 0 && j < 4; j++)
			progress();
	}
	FT_OK(account_receive(&account, &lane, lost, 1));
	FT_REPEAT(progress(), account.failed == 2);
	tear_down();
	ft_site_close(&far_site);
}

/* More than rxm can address. */
static void most(void)
{
	fi_addr_t last = 0;

	set_up("128");
	await_absent(100);
	for (uint32_t i = 100; i < MOST; i++)
		last = insert_absent(i);
	FT_EQ(fi_tinject(lane.ep, NULL, 0, last, 0), -FI_EAGAIN);
	FT_EQ(fi_tinject(lane.ep, NULL, 0, insert_absent(MOST), 0), -FI_EAGAIN);
	tear_down();
}

static const struct ft_case cases[] = {
	{ "hundred_thousand", hundred_thousand, .fresh = true },
	{ "out_of_memory", out_of_memory, .fresh = true },
	{ "thousand_lost_at_once", thousand_lost_at_once, .fresh = true },
	{ "thousand_crash_in_few_lines", thousand_crash_in_few_lines,
	  .fresh = true },
	{ "loss_is_remembered", loss_is_remembered, .fresh = true },
	{ "most", most, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
