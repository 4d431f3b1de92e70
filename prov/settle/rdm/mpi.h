/* SPDX-License-Identifier: BSD-2-Clause */
/* What MPI libraries need of an endpoint beyond what they ask it for. */
#ifndef SETTLE_RDM_MPI_H
#define SETTLE_RDM_MPI_H

#include "rdm/peer.h"

void settle_mpi_detect(struct settle_rdm *rdm);

/*
 * On ofi_rxm, MPICH does without FI_DIRECTED_RECV and has the source in its
 * tags, but still passes the source's address. Such a receive fails if that
 * peer has crashed. It outlives an orderly exit, since it may yet be cancelled.
 */
void settle_mpi_check_receive(struct settle_rdm *rdm, struct settle_rdm_op *op);
/* A probe that finds nothing from a rank that has crashed never will. */
int settle_mpi_check_probe(struct settle_rdm *rdm,
			   const struct settle_request *request);
/* False if there were none. */
bool settle_mpi_fail_receives(struct settle_rdm *rdm, struct settle_peer *peer);
/* Connects to the sources of those that wait, and has their hosts watched. */
void settle_mpi_watch_sources(struct settle_rdm *rdm);

/*
 * With Open MPI's fault tolerance, only its runtime can turn a crash into
 * MPI_ERR_PROC_FAILED, and an error of ours would get there first. So receives
 * stay posted, and for a moment a send that needs no answer is buffered and
 * lost, as in the socket that stock has yet to find dead. False if it is not.
 */
bool settle_mpi_buffer_send(struct settle_rdm *rdm,
			    const struct settle_peer *peer,
			    const struct settle_request *request);

#endif
