/* SPDX-License-Identifier: BSD-2-Clause */
/* Two MPI ranks that hang: one sends with tag 7, the other waits for tag 8. */
#include <mpi.h>

int main(int argc, char **argv)
{
	static char message[1 << 20];
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0)
		MPI_Send(message, sizeof(message), MPI_CHAR, 1, 7,
			 MPI_COMM_WORLD);
	else
		MPI_Recv(message, sizeof(message), MPI_CHAR, 0, 8,
			 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return MPI_Finalize();
}
