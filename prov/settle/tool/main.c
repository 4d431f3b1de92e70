/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * fi_settle: turns the layer on, checks it, and shows what a process waits for.
 */
#include "tool/tool.h"

#include <stdio.h>

static const char help[] =
	"Usage: fi_settle run [--mpi] [--exit-on-crash] [--quiet] [--] COMMAND "
	"[ARG...]\n"
	"       fi_settle env [--service]\n"
	"       fi_settle doctor\n"
	"       fi_settle pending [--all] [--json] [--watch[=SECONDS]] [PID]\n"
	"       fi_settle metrics [PID...]\n"
	"       fi_settle break PID [PEER]\n"
	"\n"
	"  run      run COMMAND with the ofi_settle layer on\n"
	"  env      print the same settings for a shell, or for a service "
	"file\n"
	"  doctor   open an endpoint, say what is in force and how to fix the "
	"rest\n"
	"  pending  show what a process is waiting for; without PID, list the\n"
	"           protected processes\n"
	"  metrics  print operation counts in Prometheus text format\n"
	"  break    break a process's connections, or those to one rank or "
	"address,\n"
	"           to rehearse a fault\n"
	"\n"
	"  --mpi            also make Open MPI or MPICH use libfabric, within "
	"a host too\n"
	"  --exit-on-crash  end each process, with status 69, when a peer "
	"crashes\n"
	"  --quiet          do not tell an MPI job that it is unprotected\n"
	"  --all      do not summarise long lists\n"
	"  --json     every operation, as JSON\n"
	"  --watch    print again every 2 seconds, or every SECONDS\n"
	"  --help, --version\n"
	"\n"
	"Examples:\n"
	"  fi_settle run --mpi -- mpirun -n 4 ./app\n"
	"  eval \"$(fi_settle env)\"\n"
	"  fi_settle pending 4242\n"
	"\n"
	"Exit status: 0 on success; 1 if a process cannot be read, or doctor "
	"finds that\n"
	"run would not protect a program; 2 for bad usage. run exits as "
	"COMMAND does, or\n"
	"with 125 (no plugin), 126 (cannot execute) or 127 (not found).\n";

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "run", command_run },		{ "env", command_env },
	{ "doctor", command_doctor },	{ "pending", command_pending },
	{ "metrics", command_metrics }, { "break", command_break },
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
