/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/dump.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/settings.h"
#include "snapshot/identity.h"
#include "snapshot/json.h"
#include "status/shared.h"

#define DEFAULT_STALL_TIME 30000

/* The process has one file for all its endpoints. */
static atomic_uint stalls;
static atomic_bool has_lost;

static uint64_t stall_time(void)
{
	uint64_t time = settle_settings()->stall_report;

	return time == SETTLE_NEVER ? DEFAULT_STALL_TIME : time;
}

uint64_t settle_dump_interval(void)
{
	return settle_settings()->snapshot_dir ? stall_time() / 4 + 1 :
						 SETTLE_NEVER;
}

static void name_file(char path[PATH_MAX], const char *suffix)
{
	struct settle_process self;

	settle_process_self(&self);
	for (char *at = self.host; (at = strchr(at, '/'));)
		*at = '_';
	snprintf(path, PATH_MAX, "%s/%s.%u.%s", settle_settings()->snapshot_dir,
		 self.host, self.pid, suffix);
}

/* Under another name first, since the job may be killed meanwhile. */
static bool store(const struct process *process)
{
	char path[PATH_MAX], partial[PATH_MAX];
	FILE *file;
	bool whole;
	int fd;

	name_file(path, "json");
	name_file(partial, "XXXXXX");
	mkdir(settle_settings()->snapshot_dir, S_IRWXU);
	fd = mkostemp(partial, O_CLOEXEC);
	if (fd < 0)
		return false;
	file = fdopen(fd, "w");
	if (file)
		json_write_process(file, process);
	whole = file && !ferror(file);
	if (!(file ? fclose(file) : close(fd)) && whole &&
	    !rename(partial, path))
		return true;
	unlink(partial);
	return false;
}

static bool is_waiting(const struct snapshot *snapshot, uint32_t serial)
{
	for (size_t i = 0; i < snapshot->count; i++) {
		if (snapshot->endpoints[i].serial == serial)
			return endpoint_is_waiting(&snapshot->endpoints[i]);
	}
	return false;
}

/* False if it has stalled with nothing to wait for. */
static bool take(const struct settle_dump *dump, enum occasion occasion)
{
	int directory = open("/proc/self", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct process process = { .pid = getpid(), .occasion = occasion };
	int fd = settle_status_open();
	bool read = fd >= 0 &&
		    snapshot_read(&process.snapshot, fd, settle_now()) &&
		    identity_read(&process, directory);
	bool wanted = !read || occasion == ON_LOSS ||
		      is_waiting(&process.snapshot, dump->status->serial);

	if (wanted && !(read && store(&process)))
		settle_complain("cannot write a snapshot to "
				"FI_OFI_SETTLE_SNAPSHOT_DIR=\"%s\": %s",
				settle_settings()->snapshot_dir,
				read ? strerror(errno) :
				       "this process's state cannot be read");
	snapshot_free(&process.snapshot);
	if (fd >= 0)
		close(fd);
	if (directory >= 0)
		close(directory);
	return wanted;
}

/* A stall that has ended must not be taken for the cause of a later one. */
static bool has_news(struct settle_dump *dump)
{
	uint64_t news = settle_news(dump->status->sends, dump->status->receives,
				    dump->status->rdm);
	char path[PATH_MAX];

	if (news == dump->news)
		return false;
	dump->news = news;
	if (!dump->stalled)
		return true;
	dump->stalled = false;
	if (--stalls)
		return true;
	name_file(path, "json");
	if (has_lost)
		take(dump, ON_LOSS);
	else
		unlink(path);
	return true;
}

void settle_dump_look(struct settle_dump *dump, uint64_t now)
{
	if (!settle_settings()->snapshot_dir)
		return;
	if (has_news(dump) || !dump->quiet_since)
		dump->quiet_since = now;
	if (settle_peek(&dump->status->peers_lost) && !dump->status->rdm)
		settle_dump_loss(dump);
	if (dump->stalled || now < dump->quiet_since + stall_time())
		return;
	dump->stalled = take(dump, ON_STALL);
	stalls += dump->stalled;
	dump->quiet_since = now;
}

/*
 * The first loss is the one that explains the others. One after a stall is most
 * likely the job being killed for it.
 */
void settle_dump_loss(struct settle_dump *dump)
{
	if (!settle_settings()->snapshot_dir || has_lost)
		return;
	has_news(dump);
	if (!atomic_exchange(&has_lost, true) && !stalls)
		take(dump, ON_LOSS);
}

void settle_dump_close(struct settle_dump *dump)
{
	if (dump->stalled)
		has_news(dump);
}
