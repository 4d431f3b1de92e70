/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An application built on newer headers than the provider's loses nothing.
 * Some cases write down what they see, on stock libfabric and with the layer.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fabtest.h"

#define HEADERS_AT_LEAST(major, minor) \
	(FI_MAJOR_VERSION * 100 + FI_MINOR_VERSION >= (major)*100 + (minor))

#if HEADERS_AT_LEAST(1, 22)

enum {
	NOTES_SIZE = 16384,
	UNWRITTEN = 0x5eed,
	USER_ID = 4242,
};

static struct ft_config newest = {
	.api_version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION),
};

static void take_notes(void (*observe)(FILE *notes), char *text)
{
	FILE *notes = fmemopen(text, NOTES_SIZE, "w");

	FT_CHECK(notes);
	observe(notes);
	FT_OK(fclose(notes));
}

/* libfabric reads FI_HOOK once, so stock needs a process of its own. */
static void same_as_stock(void (*observe)(FILE *notes))
{
	static char layered[NOTES_SIZE];
	char *stock = mmap(NULL, NOTES_SIZE, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;

	FT_CHECK(stock != MAP_FAILED);
	child = ft_fork();
	if (!child) {
		ft_use_stock();
		take_notes(observe, stock);
		_exit(0);
	}
	FT_OK(ft_reap(child));
	take_notes(observe, layered);
	if (!*stock || strcmp(stock, layered) != 0)
		FT_FAIL("stock:\n%s\nwith the layer:\n%s", stock, layered);
}

static struct fi_cq_err_entry read_error(struct ft_node *node)
{
	struct fi_cq_err_entry error = { .src_addr = UNWRITTEN };
	struct fi_cq_tagged_entry entry;

	node->paused = true;
	FT_UNTIL(fi_cq_read(node->rx_cq, &entry, 1) == -FI_EAVAIL);
	/* Newer headers' fi_cq_readerr presets src_addr. */
	FT_EQ(node->rx_cq->ops->readerr(node->rx_cq, &error, 0), 1);
	ft_ledger_record(&node->ledger, &error, node->config.format);
	node->paused = false;
	return error;
}

static void truncation_entry(void)
{
	struct ft_pair pair = ft_pair_open(&newest);
	struct fi_cq_err_entry error;

	ft_ping(pair.a, pair.b);
	ft_recv(pair.b, ft_buf_open(pair.b->node, 16), 16);
	pair.b->node->paused = true;
	ft_send(pair.a, ft_buf_open(pair.a->node, 64), 64);
	error = read_error(pair.b->node);
	FT_EQ(error.err, FI_ETRUNC);
	FT_EQ(error.len, 16);
	FT_EQ(error.olen, 48);
	FT_EQ(error.src_addr, FI_ADDR_NOTAVAIL);
}

static fi_addr_t source_of_cancel(const struct ft_config *config)
{
	struct ft_ep *ep = ft_pair_open(config).a;
	struct fi_cq_err_entry error;

	ft_recv(ep, ft_buf_open(ep->node, 16), 16);
	ft_ep_close(ep);
	error = read_error(ep->node);
	FT_EQ(error.err, FI_ECANCELED);
	return error.src_addr;
}

/* The entry of an application of API 1.19 ends before src_addr. */
static void own_error_entry(void)
{
	const struct ft_config older = { .api_version = FI_VERSION(1, 19) };

	FT_EQ(source_of_cancel(&newest), FI_ADDR_NOTAVAIL);
	FT_EQ(source_of_cancel(&older), UNWRITTEN);
}

/* fi_tostr prints each field that the running library has. */
static void observe_attributes(FILE *notes)
{
	struct fi_domain_attr *domain;
	struct fi_info *info;

	FT_OK(ft_getinfo(&newest, &info));
	/* The layer withholds these on purpose. */
	domain = info->domain_attr;
	domain->max_ep_tx_ctx = domain->max_ep_rx_ctx = 0;
	domain->max_ep_stx_ctx = 0;
	domain->caps &= FI_LOCAL_COMM | FI_REMOTE_COMM | FI_AV_USER_ID;
	fputs(fi_tostr(domain, FI_TYPE_DOMAIN_ATTR), notes);
	fputs(fi_tostr(info->ep_attr, FI_TYPE_EP_ATTR), notes);
	fputs(fi_tostr(info->tx_attr, FI_TYPE_TX_ATTR), notes);
	fputs(fi_tostr(info->rx_attr, FI_TYPE_RX_ATTR), notes);
	fprintf(notes, "api %x", info->fabric_attr->api_version);
	fi_freeinfo(info);
}

static void attributes(void)
{
	same_as_stock(observe_attributes);
}

static void want_many_keys(struct fi_info *hints)
{
	hints->domain_attr->max_ep_auth_key = 1000;
}

/* No provider beneath can meet this hint, so a lost one would find a match. */
static void newer_hint(void)
{
	struct fi_info *info;

	FT_OK(ft_getinfo(&newest, &info));
	fi_freeinfo(info);
	newest.adjust_hints = want_many_keys;
	FT_EQ(ft_getinfo(&newest, &info), -FI_ENODATA);
}

static void observe_av_calls(FILE *notes)
{
	struct ft_ep *ep = ft_pair_open(&newest).a;
	struct fid_av *av = ep->node->av;
	char key[8] = "key";
	size_t size = sizeof(key);
	fi_addr_t addr;

	fprintf(notes, "table %zu\n", av->ops->size);
	fprintf(notes, "insert_auth_key %d\n",
		fi_av_insert_auth_key(av, key, size, &addr, 0));
	fprintf(notes, "lookup_auth_key %d\n",
		fi_av_lookup_auth_key(av, ep->dest, key, &size));
}

static void av_calls(void)
{
	same_as_stock(observe_av_calls);
}

static fi_addr_t source_seen(struct ft_ep *from, struct ft_ep *to)
{
	struct ft_op *receive = ft_recv(to, ft_buf_open(to->node, 16), 16);

	ft_await(ft_send(from, ft_buf_open(from->node, 16), 16), 0);
	ft_await(receive, 0);
	return receive->source;
}

/* Even where stock rxm has no user ids. */
static void user_id_as_source(void)
{
	struct ft_ep *from, *to;
	fi_addr_t addr = USER_ID;
	struct ft_name name;

	newest.caps = FI_MSG | FI_SOURCE;
	from = ft_lone_ep(&newest);
	to = ft_lone_ep(&newest);
	name = ft_name_of(&from->ep->fid);
	FT_EQ(fi_av_insert(to->node->av, &name, 1, &addr, FI_AV_USER_ID, NULL),
	      1);
	name = ft_name_of(&to->ep->fid);
	ft_aim(from, &name);
	FT_EQ(source_seen(from, to), USER_ID);
	FT_OK(fi_av_set_user_id(to->node->av, addr, USER_ID + 1, 0));
	FT_EQ(source_seen(from, to), USER_ID + 1);
}

static const struct ft_case cases[] = {
	{ "truncation_entry", truncation_entry, FT_RDM, .fresh = true },
	{ "own_error_entry", own_error_entry, .fresh = true },
	{ "attributes", attributes, .fresh = true },
	{ "newer_hint", newer_hint, .fresh = true },
	{ "av_calls", av_calls, FT_RDM, .fresh = true },
	{ "user_id_as_source", user_id_as_source, FT_RDM, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}

#else

int main(void)
{
	puts("built on headers older than libfabric 1.22");
	return FT_EXIT_SKIP;
}

#endif
