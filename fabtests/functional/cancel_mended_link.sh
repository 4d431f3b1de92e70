#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# Runs cancel_send_buffer across the link of contrib/two-hosts, which skips
# outside the guest. Soft-RoCE's endless retries are wanted here.
exec "${SETTLE_SOURCE:?run this through runfabtests}/contrib/two-hosts" run \
	"$SETTLE_BUILD/fabtests/functional/cancel_send_buffer" "$@" -s 198.51.100.1 mended_link
