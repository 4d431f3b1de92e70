/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_settle run, and fi_settle env. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "tool/environment.h"
#include "tool/mpi.h"
#include "tool/text.h"
#include "tool/tool.h"

struct settings {
	char *plugins;
	char *hooks;
	char *path;
};

static bool work_out(struct settings *settings, const char *command)
{
	char *plugins = find_plugin_directory();

	if (!plugins) {
		complain("cannot find the plugin "
			 "libsettle_hook-fi.so: " NO_PLUGIN_FIX);
		return false;
	}
	settings->hooks = merged_hooks();
	settings->path = merged_provider_path(plugins, command);
	settings->plugins = plugins;
	return true;
}

static void release(struct settings *settings)
{
	free(settings->plugins);
	free(settings->hooks);
	free(settings->path);
}

/* Returns the command, or NULL after a complaint. */
static char **parse_options(char **words, struct run_options *options)
{
	for (; *words && **words == '-'; words++) {
		if (!strcmp(*words, "--")) {
			words++;
			break;
		}
		if (!strcmp(*words, "--mpi")) {
			options->mpi = true;
		} else if (!strcmp(*words, "--exit-on-crash")) {
			options->exit_on_crash = true;
		} else if (!strcmp(*words, "--quiet")) {
			options->quiet = true;
		} else {
			usage_error("run has no option %s", *words);
			return NULL;
		}
	}
	if (!*words)
		usage_error("run needs a command");
	return *words ? words : NULL;
}

int command_run(int argc settle_unused, char **argv)
{
	struct run_options options = { 0 };
	char **command = parse_options(argv + 1, &options);
	struct settings settings;
	int error = 0;

	if (!command)
		return TOOL_USAGE;
	if (!work_out(&settings, *command))
		return TOOL_RUN_FAILED;
	mpi_set_up(&options, settings.plugins, *command);
	if (!setenv("FI_HOOK", settings.hooks, 1) &&
	    !setenv("FI_PROVIDER_PATH", settings.path, 1))
		execvp(*command, command);
	error = errno;
	release(&settings);
	complain("cannot run %s: %s", *command, strerror(error));
	return error == ENOENT ? TOOL_NOT_FOUND : TOOL_CANNOT_EXECUTE;
}

static void print_for_shell(const char *name, const char *value)
{
	printf("export %s='", name);
	for (; *value; value++) {
		if (*value == '\'')
			fputs("'\\''", stdout);
		else
			putchar(*value);
	}
	puts("'");
}

/* As systemd's EnvironmentFile reads it; a shell reads it the same way. */
static void print_for_service(const char *name, const char *value)
{
	printf("%s=\"", name);
	for (; *value; value++) {
		if (strchr("\"\\$`", *value))
			putchar('\\');
		putchar(*value);
	}
	puts("\"");
}

/* The values must be exact, and neither form has an escape for these. */
static bool can_print(const char *name, const char *value)
{
	if (!has_control_codes(value))
		return true;
	complain("%s would hold control codes: \"%s\"", name, value);
	return false;
}

int command_env(int argc, char **argv)
{
	void (*print)(const char *name, const char *value) = print_for_shell;
	struct settings settings;
	bool printable;

	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--service") != 0)
			return usage_error("env does not take %s", argv[i]);
		print = print_for_service;
	}
	if (!work_out(&settings, NULL))
		return TOOL_PROBLEM;
	printable = can_print("FI_HOOK", settings.hooks) &&
		    can_print("FI_PROVIDER_PATH", settings.path);
	if (printable) {
		print("FI_HOOK", settings.hooks);
		print("FI_PROVIDER_PATH", settings.path);
	}
	release(&settings);
	return printable ? TOOL_OK : TOOL_PROBLEM;
}
