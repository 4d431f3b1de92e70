/* SPDX-License-Identifier: BSD-2-Clause */
/* All that a test needs. The fixture uses only libfabric's public API. */
#ifndef FT_FABTEST_H
#define FT_FABTEST_H

#include <rdma/fabric.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include "check.h"
#include "endpoint.h"
#include "ledger.h"
#include "node.h"
#include "peer.h"
#include "pending.h"
#include "runner.h"
#include "sleeper.h"
#include "transfer.h"

#endif
