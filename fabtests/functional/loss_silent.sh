#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-2-Clause
# Runs loss_silent across the link of contrib/two-hosts, with transports that
# give up within seconds. LOSS_OVER_TCP=1 puts tcp in the place of verbs.
# Outside the guest, two-hosts skips before anything is changed.
set -euo pipefail

programs=${SETTLE_BUILD:?run this through runfabtests}/fabtests
arguments=("$@")
[[ -z ${LOSS_OVER_TCP:-} ]] || arguments=("${@/#verbs/tcp}")

# shellcheck disable=SC2016 # the inner shell expands it
exec "$SETTLE_SOURCE/contrib/two-hosts" run sh -ec '
	echo 4 >/proc/sys/net/ipv4/tcp_retries2
	exec env "$@"' sh \
	LD_PRELOAD="$programs/common/programs/.libs/finite_retry.so" LOSS_PEER_ADDRESS=198.51.100.2 \
	"$programs/functional/loss_silent" "${arguments[@]}" -s 198.51.100.1 -T 40
