/* SPDX-License-Identifier: BSD-2-Clause */
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fabtest.h"

struct ft_opts ft_opts = {
	.provider = "tcp",
	.type = FI_EP_RDM,
	.timeout_s = 30,
};

static const char usage[] =
	"usage: %s [OPTION...] [CASE...]\n"
	"  -p PROVIDER  provider name (tcp)\n"
	"  -e TYPE      endpoint type: msg, rdm or dgram (rdm)\n"
	"  -s ADDRESS   source address\n"
	"  -I COUNT     iterations, in tests that repeat\n"
	"  -T SECONDS   longest wait for anything (30)\n"
	"  -E PORT      use a separate server, reached on this out-of-band "
	"port,\n"
	"               in place of a forked peer; be that server unless -d is "
	"given\n"
	"  -d ADDRESS   be the client of the server at this address\n"
	"  -l, --list   list the cases\n"
	"  -h, --help   show this text\n";

static _Noreturn void reject(const char *value, const char *expected)
{
	fprintf(stderr, "\"%s\" is not %s\n", value, expected);
	exit(2);
}

const char *ft_type_name(enum fi_ep_type type)
{
	if (type == FI_EP_MSG)
		return "msg";
	return type == FI_EP_RDM ? "rdm" : "dgram";
}

static enum fi_ep_type parse_type(const char *text)
{
	const enum fi_ep_type types[] = { FI_EP_MSG, FI_EP_RDM, FI_EP_DGRAM };

	for (size_t i = 0; i < FT_COUNT(types); i++)
		if (!strcasecmp(text, ft_type_name(types[i])))
			return types[i];
	reject(text, "an endpoint type (msg, rdm or dgram)");
}

static int parse_count(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value < 1 || value > INT_MAX / 1000)
		reject(text, "a number from 1 to 2147483");
	return (int)value;
}

/* A library that libfabric links, PSM, turns these into exit(1) and a file. */
static void restore_fatal_signals(void)
{
	const int numbers[] = { SIGSEGV, SIGBUS, SIGILL,
				SIGABRT, SIGINT, SIGTERM };

	for (size_t i = 0; i < FT_COUNT(numbers); i++)
		signal(numbers[i], SIG_DFL);
}

void ft_parse_options(int argc, char **argv)
{
	static const struct option words[] = {
		{ "list", no_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int letter;

	restore_fatal_signals();
	setvbuf(stdout, NULL, _IOLBF, 0);
	while ((letter = getopt_long(argc, argv, "p:e:s:I:T:E:d:lh", words,
				     NULL)) != -1) {
		switch (letter) {
		case 'p':
			ft_opts.provider = optarg;
			break;
		case 'e':
			ft_opts.type = parse_type(optarg);
			break;
		case 's':
			ft_opts.source = optarg;
			break;
		case 'I':
			ft_opts.iterations = parse_count(optarg);
			break;
		case 'T':
			ft_opts.timeout_s = parse_count(optarg);
			break;
		case 'E':
			ft_opts.oob_port = optarg;
			break;
		case 'd':
			ft_opts.server = optarg;
			break;
		case 'l':
			ft_opts.list = true;
			break;
		case 'h':
			printf(usage, argv[0]);
			exit(0);
		default:
			fprintf(stderr, usage, argv[0]);
			exit(2);
		}
	}
	if (ft_opts.server && !ft_opts.oob_port)
		reject("-d", "usable without -E PORT");
	if (!ft_opts.source && !ft_provider_has("verbs"))
		ft_opts.source = "127.0.0.1";
	ft_opts.names = argv + optind;
	ft_opts.name_count = argc - optind;
}

bool ft_provider_has(const char *name)
{
	return strstr(ft_opts.provider, name);
}

bool ft_is_plain_tcp(void)
{
	return ft_opts.type == FI_EP_RDM && !strcmp(ft_opts.provider, "tcp");
}

int ft_iterations(int fallback)
{
	return ft_opts.iterations ? ft_opts.iterations : fallback;
}
