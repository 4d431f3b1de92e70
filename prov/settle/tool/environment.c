/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/environment.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <unistd.h>

#include "tool/tool.h"

/* `directory`/`relative` in canonical form, if it has a file that matches. */
static char *directory_with(const char *directory, const char *relative,
			    const char *pattern)
{
	char *path = must_format("%s/%s", directory, relative);
	char *real = realpath(path, NULL);
	DIR *listing = real ? opendir(real) : NULL;
	const struct dirent *entry;
	bool found = false;

	while (listing && !found && (entry = readdir(listing)))
		found = !fnmatch(pattern, entry->d_name, 0);
	if (listing)
		closedir(listing);
	free(path);
	if (found)
		return real;
	free(real);
	return NULL;
}

/* The way from the configured bin directory to the configured plugins. */
static char *relative_plugin_directory(void)
{
	const char *bin = SETTLE_BIN_DIR "/", *plugins = SETTLE_PLUGIN_DIR;
	char *way, *longer;
	size_t shared = 0;

	for (size_t i = 0; bin[i] && bin[i] == plugins[i]; i++) {
		if (bin[i] == '/')
			shared = i + 1;
	}
	way = must_format("%s", plugins + shared);
	for (const char *at = bin + shared; (at = strchr(at, '/')); at++) {
		longer = must_format("../%s", way);
		free(way);
		way = longer;
	}
	return way;
}

/* Relative to this program, so that an installed tree can move. */
char *find_plugin_directory(void)
{
	const char *hook = "libsettle_hook-fi.so";
	char *self = realpath("/proc/self/exe", NULL);
	char *way = relative_plugin_directory();
	char *found = NULL;

	if (self) {
		const char *here = dirname(self);

		found = directory_with(here, way, hook);
		if (!found)
			found = directory_with(here, "../.libs", hook);
	}
	free(self);
	free(way);
	return found ? found : directory_with(SETTLE_PLUGIN_DIR, ".", hook);
}

static bool has_entry(const char *list, const char *entry,
		      const char *separator)
{
	while (*list) {
		size_t length = strcspn(list, separator);

		if (length == strlen(entry) && !strncmp(list, entry, length))
			return true;
		list += length + strspn(list + length, separator);
	}
	return false;
}

/* First, where it sees the real providers and not another hook's wrappers. */
char *merged_hooks(void)
{
	const char *hooks = getenv("FI_HOOK");

	if (!hooks || !*hooks)
		return must_format("settle");
	if (has_entry(hooks, "settle", ";") ||
	    has_entry(hooks, "ofi_hook_settle", ";"))
		return must_format("%s", hooks);
	return must_format("settle;%s", hooks);
}

static void append_directory(char **list, const char *directory)
{
	char *longer;

	if (has_entry(*list + (**list == '@'), directory, ":"))
		return;
	longer = must_format("%s:%s", *list, directory);
	free(*list);
	*list = longer;
}

static void append_if_it_has_plugins(char **list, const char *directory,
				     const char *relative)
{
	char *found = directory_with(directory, relative, "*fi.so");

	if (found)
		append_directory(list, found);
	free(found);
}

/* Runs `visit` on each directory of a colon-separated variable. */
static void for_each_directory(const char *variable, char **list,
			       const char *argument,
			       void (*visit)(char **list, const char *directory,
					     const char *argument))
{
	const char *value = getenv(variable);
	char *copy = must_format("%s", value ? value : ""), *rest = copy;
	const char *directory;

	while ((directory = strsep(&rest, ":"))) {
		if (*directory)
			visit(list, directory, argument);
	}
	free(copy);
}

static void append_if_it_has_command(char **list, const char *directory,
				     const char *command)
{
	char *path = must_format("%s/%s", directory, command);

	if (!access(path, X_OK))
		append_if_it_has_plugins(list, directory, "../lib/libfabric");
	free(path);
}

/*
 * Setting the path replaces libfabric's own search: its directory beside the
 * library, and the library path. We cannot know which libfabric the command
 * loads, so take those of each that it might.
 */
static void append_defaults(char **list, const char *command)
{
	for_each_directory("LD_LIBRARY_PATH", list, "libfabric",
			   append_if_it_has_plugins);
	for_each_directory("LD_LIBRARY_PATH", list, ".",
			   append_if_it_has_plugins);
	if (command && strchr(command, '/')) {
		char *copy = must_format("%s", command);

		append_if_it_has_plugins(list, dirname(copy),
					 "../lib/libfabric");
		free(copy);
	} else if (command) {
		for_each_directory("PATH", list, command,
				   append_if_it_has_command);
	}
	append_if_it_has_plugins(list, SETTLE_FABRIC_LIB_DIR, "libfabric");
}

/* An entry that starts with + is one preferred file, and replaces nothing. */
static bool names_a_directory(const char *list)
{
	for (list += *list == '@'; *list; list += strspn(list, ":")) {
		if (*list != '+' && *list != ':')
			return true;
		list += strcspn(list, ":");
	}
	return false;
}

char *merged_provider_path(const char *plugins, const char *command)
{
	const char *own = getenv("FI_PROVIDER_PATH");
	char *list = must_format("%s", own && *own ? own : plugins);

	append_directory(&list, plugins);
	if (!own || !names_a_directory(own))
		append_defaults(&list, command);
	return list;
}
