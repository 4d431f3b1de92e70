/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * fi_settle: turns the layer on, checks it, and shows what a process waits for.
 */
#include "tool/tool.h"

#include <stdio.h>

/* clang-format off */
static const char help[] =
	"Usage: fi_settle run [--mpi] [--exit-on-crash] [--quiet] [--] COMMAND [ARG...]\n"
	"       fi_settle env [--service]\n"
	"       fi_settle doctor\n"
	"       fi_settle why [OPTION...] [FILE|DIRECTORY...]\n"
	"       fi_settle pending [--all] [--json] [--watch[=SECONDS]] [PID...]\n"
	"       fi_settle metrics [PID...]\n"
	"       fi_settle break PID [PEER]\n"
	"\n"
	"run: run COMMAND with the ofi_settle layer on\n"
	"  --mpi            also make Open MPI or MPICH use libfabric, within a host too\n"
	"  --exit-on-crash  end each process, with status 69, when a peer crashes\n"
	"  --quiet          do not tell an MPI job that it is unprotected\n"
	"env: print the same settings for a shell, or for a service file\n"
	"doctor: open an endpoint, say what is in force and how to fix the rest\n"
	"why: name the cause of a hung job, on this host or in saved snapshots\n"
	"  --via COMMAND    ask other hosts through a launcher, such as srun or pdsh\n"
	"  --hosts LIST     ask them over ssh: a,b or n[01-04]\n"
	"  --timeout TIME   for a host to answer (30 s)\n"
	"  --patience TIME  how long a wait must have lasted to count (10 s)\n"
	"  --pid PID        only the job that has this process\n"
	"  --json, --dot, --html\n"
	"pending: show what processes wait for; without PID, list the protected ones\n"
	"  --all            do not summarise long lists\n"
	"  --json           a snapshot of each, as JSON\n"
	"  --watch          print again every 2 seconds, or every SECONDS\n"
	"metrics: print operation counts in Prometheus text format\n"
	"break: break a process's connections, or those to one rank or address\n"
	"\n"
	"Examples:\n"
	"  fi_settle run --mpi -- mpirun -n 4 ./app\n"
	"  fi_settle why --via 'srun --overlap --jobid 1234'\n"
	"  fi_settle pending 4242\n"
	"\n"
	"Exit status: 0 on success; 1 if a process or a file cannot be read, or doctor\n"
	"finds that run would not protect a program; 2 for bad usage. why gives 3 for a\n"
	"stuck job and 4 if it cannot tell. run exits as COMMAND does, or with 125 (no\n"
	"plugin), 126 (cannot execute) or 127 (not found).\n";
/* clang-format on */

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "run", command_run },	      { "env", command_env },
	{ "doctor", command_doctor }, { "pending", command_pending },
	{ "why", command_why },	      { "metrics", command_metrics },
	{ "break", command_break },
};

static bool is_help(const char *argument)
{
	return !strcmp(argument, "--help") || !strcmp(argument, "-h");
}

static bool asks_for_help(int argc, char **argv)
{
	/* The later arguments of run are its command's. */
	int end = !strcmp(argv[1], "run") ? settle_min(argc, 3) : argc;

	for (int i = 2; i < end; i++) {
		if (is_help(argv[i]))
			return true;
	}
	return false;
}

static int print_help(void)
{
	fputs(help, stdout);
	return TOOL_OK;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2)
		return usage_error("no command given");
	if (is_help(argv[1]) || !strcmp(argv[1], "help"))
		return print_help();
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("fi_settle (" PACKAGE_NAME ") " PACKAGE_VERSION);
		return TOOL_OK;
	}
	for (size_t i = 0; i < settle_count_of(commands); i++) {
		if (strcmp(argv[1], commands[i].name) != 0)
			continue;
		if (asks_for_help(argc, argv))
			return print_help();
		return commands[i].run(argc - 1, argv + 1);
	}
	return usage_error("unknown command \"%s\"", argv[1]);
}

int main(int argc, char **argv)
{
	int status = dispatch(argc, argv);

	if (fflush(stdout) || ferror(stdout)) {
		complain("cannot write the output");
		return TOOL_PROBLEM;
	}
	return status;
}
