/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_settle doctor. */
#include <stdio.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

#include <rdma/fi_ext_settle.h>

#include "tool/environment.h"
#include "tool/mpi_libraries.h"
#include "tool/report.h"
#include "tool/tool.h"
#include "tool/trial.h"

#define SETTING_PREFIX "FI_OFI_SETTLE_"
#define LONGEST_SETTING 80
/* Packet buffers alone come to about this much for a few dozen peers. */
#define LEAST_MEMLOCK ((rlim_t)256 << 20)

static bool set_up_as_run_does(void)
{
	char *plugins = find_plugin_directory(), *hooks, *path;

	if (!plugins) {
		report(PROBLEM, NO_PLUGIN_FIX,
		       "plugin not found: no libsettle_hook-fi.so beside this "
		       "program or in " SETTLE_PLUGIN_DIR);
		return false;
	}
	hooks = merged_hooks();
	path = merged_provider_path(plugins, NULL);
	setenv("FI_HOOK", hooks, 1);
	setenv("FI_PROVIDER_PATH", path, 1);
	report(FINE, NULL, "plugins in %s", plugins);
	free(plugins);
	free(hooks);
	free(path);
	return true;
}

static bool check_library(struct libfabric *library)
{
	const char *fix =
		"install libfabric 1.17 or later, or put it on LD_LIBRARY_PATH";
	const char *error = libfabric_load(library);
	uint32_t version;
	bool recent;

	if (error) {
		report(PROBLEM, fix, "cannot load libfabric: %s", error);
		return false;
	}
	version = library->version();
	recent = FI_VERSION_GE(version, FI_VERSION(1, 17));
	report(recent ? FINE : PROBLEM, recent ? NULL : fix,
	       "libfabric %u.%u from %s", FI_MAJOR(version), FI_MINOR(version),
	       library->path);
	return recent;
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[LONGEST_SETTING + 1], length = strnlen(b, LONGEST_SETTING);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t best = diagonal + !!strncasecmp(a, b + j - 1, 1);

			diagonal = row[j];
			row[j] = settle_min(best,
					    settle_min(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static void check_variable(const char *name, const struct fi_param *params,
			   int count)
{
	const char *nearest = NULL;
	char *fix;

	for (int i = 0; i < count; i++) {
		if (!strcmp(name, params[i].name))
			return;
		if (!strncmp(params[i].name, SETTING_PREFIX,
			     strlen(SETTING_PREFIX)) &&
		    (!nearest || edit_distance(name, params[i].name) <
					 edit_distance(name, nearest)))
			nearest = params[i].name;
	}
	fix = must_format("did you mean %s? fi_settle(7) lists them all",
			  nearest);
	report(WARNING, fix, "%s is not a setting, and is ignored", name);
	free(fix);
}

/* The plugin defines the settings, so they also show whether it has loaded. */
static bool check_settings(const struct libfabric *library)
{
	struct fi_param *params = NULL;
	bool loaded = false;
	int count = 0;

	library->getparams(&params, &count);
	for (int i = 0; i < count; i++)
		loaded |= !strcmp(params[i].name, SETTING_PREFIX "SUMMARY");
	if (!loaded)
		report(PROBLEM,
		       "run again with FI_LOG_LEVEL=debug and look for "
		       "\"dlopen\"; " NO_PLUGIN_FIX,
		       "plugin not loaded by libfabric");
	for (char **variable = environ; loaded && *variable; variable++) {
		char *name = must_format("%.*s", (int)strcspn(*variable, "="),
					 *variable);

		if (!strncasecmp(name, "FI_", 3) && strcasestr(name, "SETTLE"))
			check_variable(name, params, count);
		free(name);
	}
	library->freeparams(params);
	return loaded;
}

static bool listed_earlier(const struct fi_info *list,
			   const struct fi_info *info)
{
	for (; list != info; list = list->next) {
		if (!strcmp(list->domain_attr->name, info->domain_attr->name))
			return true;
	}
	return false;
}

static void check_devices(const struct libfabric *library)
{
	struct fi_info *devices =
		libfabric_query(library, "verbs", FI_EP_UNSPEC, NULL);

	if (!devices)
		report(WARNING,
		       "load the adapter's driver, install ibverbs-providers "
		       "and give its "
		       "interface an IP address (see ibv_devinfo); tcp needs "
		       "none of that",
		       "no device: libfabric sees no RDMA device%s",
		       getenv("FI_PROVIDER") ? ", or FI_PROVIDER hides it" :
					       "");
	for (const struct fi_info *info = devices; info; info = info->next) {
		/* A device's datagram domain has a name of its own. */
		if (info->ep_attr->type != FI_EP_DGRAM &&
		    info->ep_attr->protocol != FI_PROTO_RXD &&
		    !listed_earlier(devices, info))
			report(FINE, NULL, "RDMA device %s",
			       info->domain_attr->name);
	}
	library->freeinfo(devices);
}

static void check_memlock(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit))
		return;
	if (limit.rlim_cur >= LEAST_MEMLOCK)
		report(FINE, NULL, "memlock limit");
	else
		report(WARNING,
		       "ulimit -l unlimited; or memlock in "
		       "/etc/security/limits.conf, or LimitMEMLOCK=infinity "
		       "for a service",
		       "the memlock limit is %llu KiB, which is too low for "
		       "verbs",
		       (unsigned long long)limit.rlim_cur >> 10);
}

/* The best that the layer covers; failing that, what FI_PROVIDER leaves. */
static struct fi_info *choose_endpoint(const struct libfabric *library)
{
	const char *filter = getenv("FI_PROVIDER");
	struct fi_info *info =
		libfabric_query(library, "verbs;ofi_rxm", FI_EP_RDM, NULL);

	if (!info && (!filter || *filter == '^'))
		info = libfabric_query(library, "tcp;ofi_rxm", FI_EP_RDM,
				       "127.0.0.1");
	if (!info && filter)
		info = libfabric_query(library, NULL, FI_EP_RDM, "127.0.0.1");
	if (!info && filter)
		info = libfabric_query(library, NULL, FI_EP_RDM, NULL);
	if (!info && filter)
		info = libfabric_query(library, "verbs", FI_EP_MSG, NULL);
	if (!info && filter)
		info = libfabric_query(library, NULL, FI_EP_DGRAM, NULL);
	if (!info && filter)
		info = libfabric_query(library, NULL, FI_EP_MSG, "127.0.0.1");
	return info;
}

static void print_promises(uint64_t promises)
{
	static const struct {
		uint64_t bit;
		const char *name;
		const char *fix;
	} known[] = {
		{ FI_SETTLE_CLOSE, "close completes every operation",
		  "unset " SETTING_PREFIX "CANCEL_ON_CLOSE" },
		{ FI_SETTLE_PEER_LOSS, "peer loss fails that peer's operations",
		  "use an RDM or MSG endpoint of verbs or tcp" },
		{ FI_SETTLE_CANCEL, "cancel ends sends and RMA",
		  "it needs peer loss, and a finite " SETTING_PREFIX
		  "CANCEL_GRACE" },
		{ FI_SETTLE_KEEPALIVE, "silent hosts are probed",
		  "it needs peer loss, and " SETTING_PREFIX
		  "KEEPALIVE above 0" },
	};

	for (size_t i = 0; i < settle_count_of(known); i++) {
		bool kept = promises & known[i].bit;

		report(kept ? FINE : WARNING, kept ? NULL : known[i].fix,
		       "%s: %s", kept ? "in force" : "not in force",
		       known[i].name);
	}
	if (promises & FI_SETTLE_DEADLINE)
		report(FINE, NULL, "in force: sends and RMA have a deadline");
	if (promises & FI_SETTLE_PEER_LOSS)
		report(FINE, NULL,
		       "all for host memory; a domain with FI_HMEM stays on "
		       "ofi_rxm, with close only");
}

/* Naming a whole stack would hide the one that Mercury asks for. */
#define COVERED_PROVIDERS "verbs,tcp"

static void report_no_layer(const char *provider)
{
	const char *filter = getenv("FI_PROVIDER");

	if (filter)
		report(PROBLEM,
		       "unset FI_PROVIDER, or set it to " COVERED_PROVIDERS,
		       "FI_PROVIDER=%s hides the layer: it leaves %s", filter,
		       provider);
	else
		report(PROBLEM,
		       "use a libfabric with the verbs or tcp provider and "
		       "ofi_rxm; FI_LOG_LEVEL=warn says more",
		       "the layer does not cover what libfabric offers: %s",
		       provider);
}

/* From libfabric 1.18; it is what a program gets by asking for tcp. */
static void check_plain_tcp(const struct libfabric *library, const char *opened)
{
	struct fi_info *info =
		libfabric_query(library, "tcp", FI_EP_RDM, "127.0.0.1");

	if (info && !strcmp(info->fabric_attr->prov_name, "tcp") &&
	    strcmp(opened, "tcp") != 0) {
		bool kept = try_endpoint(library, info).promises &
			    FI_SETTLE_PEER_LOSS;

		report(kept ? FINE : WARNING,
		       kept ? NULL : "FI_LOG_LEVEL=warn says why",
		       "tcp's own RDM endpoint is %sprotected%s",
		       kept ? "" : "not ", kept ? " too" : "");
	}
	library->freeinfo(info);
}

static void check_first_offer(const struct libfabric *library)
{
	struct fi_info *first = libfabric_query(library, NULL, FI_EP_RDM, NULL);
	const char *name = first ? first->fabric_attr->prov_name : "tcp";

	if (strcmp(name, "tcp") != 0 && strncmp(name, "tcp;ofi_rxm", 11) != 0 &&
	    strncmp(name, "verbs;ofi_rxm", 13) != 0 &&
	    !strstr(name, ";ofi_settle"))
		report(WARNING, "set FI_PROVIDER=" COVERED_PROVIDERS,
		       "libfabric offers %s first, which the layer does not "
		       "cover: the above holds only for a program that picks "
		       "verbs or tcp",
		       name);
	library->freeinfo(first);
}

static bool check_endpoint(const struct libfabric *library)
{
	struct fi_info *info = choose_endpoint(library);
	struct trial trial;

	if (!info) {
		report_no_layer("no provider");
		return false;
	}
	trial = try_endpoint(library, info);
	if (trial.error) {
		report(PROBLEM,
		       "raise the limits on locked memory and open files; "
		       "FI_LOG_LEVEL=warn says more",
		       "%s on %s failed: %s", trial.step,
		       info->fabric_attr->prov_name,
		       library->strerror(abs(trial.error)));
	} else if (!trial.layered) {
		report_no_layer(info->fabric_attr->prov_name);
	} else {
		report(FINE, NULL, "opened a protected endpoint: %s on %s",
		       info->fabric_attr->prov_name, info->domain_attr->name);
		print_promises(trial.promises);
		check_plain_tcp(library, info->fabric_attr->prov_name);
		check_first_offer(library);
	}
	library->freeinfo(info);
	return trial.layered;
}

int command_doctor(int argc, char **argv)
{
	struct libfabric library;
	bool protects, has_mpi;

	if (argc > 1)
		return usage_error("doctor does not take %s", argv[1]);
	protects = set_up_as_run_does();
	if (!check_library(&library))
		return TOOL_PROBLEM;
	protects = protects && check_settings(&library);
	check_devices(&library);
	check_memlock();
	protects = protects && check_endpoint(&library);
	has_mpi = check_mpi_libraries();
	printf("\n%sfi_settle run would %sprotect a program here.\n",
	       has_mpi && protects ? "An MPI job needs run --mpi. With that, "
				     "or without MPI,\n" :
				     "",
	       protects ? "" : "not ");
	return protects ? TOOL_OK : TOOL_PROBLEM;
}
