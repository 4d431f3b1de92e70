/* SPDX-License-Identifier: BSD-2-Clause */
/* All that a test needs. The harness uses only public APIs. */
#ifndef FT_FABTEST_H
#define FT_FABTEST_H

#include <rdma/fabric.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include "agent.h"
#include "breaks.h"
#include "capture.h"
#include "check.h"
#include "closing.h"
#include "endpoint.h"
#include "layer.h"
#include "ledger.h"
#include "node.h"
#include "peer.h"
#include "pending.h"
#include "random.h"
#include "runner.h"
#include "sleeper.h"
#include "source.h"
#include "transfer.h"
#include "usage.h"
#include "variant.h"
#include "workload.h"

#endif
