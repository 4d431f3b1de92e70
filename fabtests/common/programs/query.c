/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Prints what fi_getinfo or fi_getparams answers, for the scripts beside this
 * file. Not every libfabric package has fi_info.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#define API_VERSION FI_VERSION(1, 17)

static const char usage[] =
	"usage: query [-p PROVIDER] [-w FEATURE] [-v | -a | -e]\n"
	"  -p  name PROVIDER in the hints (without -p and -w, hints are NULL)\n"
	"  -w  want collective, trigger, scalable, shared_tx or xrc\n"
	"  -v  print every attribute\n"
	"  -a  ask again with each answer as the hints, and print the result\n"
	"  -e  print the settings instead\n";

static bool want(struct fi_info *hints, const char *feature)
{
	if (!strcmp(feature, "collective"))
		hints->caps = FI_MSG | FI_COLLECTIVE;
	else if (!strcmp(feature, "trigger"))
		hints->caps = FI_MSG | FI_TRIGGER;
	else if (!strcmp(feature, "scalable"))
		hints->ep_attr->tx_ctx_cnt = 2;
	else if (!strcmp(feature, "shared_tx"))
		hints->ep_attr->tx_ctx_cnt = FI_SHARED_CONTEXT;
	else if (!strcmp(feature, "xrc"))
		hints->ep_attr->protocol = FI_PROTO_RDMA_CM_IB_XRC;
	else
		return false;
	return true;
}

static void print_brief(const struct fi_info *info)
{
	printf("%s %s\n", info->fabric_attr->prov_name,
	       fi_tostr(&info->ep_attr->type, FI_TYPE_EP_TYPE));
}

static void print_asked_again(const struct fi_info *info)
{
	struct fi_info *again;

	if (fi_getinfo(API_VERSION, NULL, NULL, 0, info, &again)) {
		puts("no answer");
		return;
	}
	print_brief(again);
	fi_freeinfo(again);
}

static int print_answers(const struct fi_info *hints, int style)
{
	struct fi_info *list;
	int ret = fi_getinfo(API_VERSION, NULL, NULL, 0, hints, &list);

	if (ret)
		return ret == -FI_ENODATA ? 0 : ret;
	for (const struct fi_info *info = list; info; info = info->next) {
		if (style == 'v')
			fputs(fi_tostr(info, FI_TYPE_INFO), stdout);
		else if (style == 'a')
			print_asked_again(info);
		else
			print_brief(info);
	}
	fi_freeinfo(list);
	return 0;
}

static int print_settings(void)
{
	struct fi_param *params;
	int count;
	int ret = fi_getparams(&params, &count);

	if (ret)
		return ret;
	for (int i = 0; i < count; i++)
		printf("%s: %s\n", params[i].name, params[i].help_string);
	fi_freeparams(params);
	return 0;
}

static struct fi_info *tolerant_hints(void)
{
	struct fi_info *hints = fi_allocinfo();

	if (!hints)
		abort();
	hints->mode = FI_CONTEXT | FI_RX_CQ_DATA | FI_MSG_PREFIX;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	return hints;
}

int main(int argc, char **argv)
{
	struct fi_info *hints = tolerant_hints();
	bool hinted = false;
	int style = 0, option, ret;

	while ((option = getopt(argc, argv, "p:w:vae")) != -1) {
		if (option == '?' || (option == 'w' && !want(hints, optarg))) {
			fputs(usage, stderr);
			fi_freeinfo(hints);
			return 2;
		}
		if (option == 'p')
			hints->fabric_attr->prov_name = strdup(optarg);
		if (option == 'p' || option == 'w')
			hinted = true;
		else
			style = option;
	}
	ret = style == 'e' ? print_settings() :
			     print_answers(hinted ? hints : NULL, style);
	fi_freeinfo(hints);
	if (ret)
		fprintf(stderr, "query: %s\n", fi_strerror(-ret));
	return ret ? 1 : 0;
}
