/* SPDX-License-Identifier: BSD-2-Clause */
/* Spawns itself in both ways. Each child prints its hook and its argument. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void talk(MPI_Comm other)
{
	MPI_Barrier(other);
	MPI_Comm_disconnect(&other);
}

int main(int argc, char **argv)
{
	char *arguments[] = { "a b", NULL }, **lists[] = { arguments };
	MPI_Info info = MPI_INFO_NULL;
	MPI_Comm other;
	int one = 1;

	MPI_Init(&argc, &argv);
	MPI_Comm_get_parent(&other);
	if (other == MPI_COMM_NULL) {
		MPI_Comm_spawn(argv[0], arguments, 1, info, 0, MPI_COMM_WORLD,
			       &other, MPI_ERRCODES_IGNORE);
		talk(other);
		MPI_Comm_spawn_multiple(1, argv, lists, &one, &info, 0,
					MPI_COMM_WORLD, &other,
					MPI_ERRCODES_IGNORE);
	} else {
		printf("child: %s, %s\n",
		       getenv("FI_HOOK") ? getenv("FI_HOOK") : "no hook",
		       argc == 2 ? argv[1] : "wrong arguments");
	}
	talk(other);
	return MPI_Finalize();
}
