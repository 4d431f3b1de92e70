#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-2-Clause
# Runs loss_silent with a link that it can cut. Over tcp that is in a network
# namespace of its own, where nftables drops the packets of the peer's address.
# On verbs it is the link of contrib/two-hosts.
#
#   LOSS_PROGRAM=PATH    another test in its place
#   LOSS_FIREWALL=1      tcp: a firewall drops the layer's own probes
#   LOSS_FINITE_RETRY=1  the transport gives up within seconds, as an adapter or
#                        a tuned kernel does; Soft-RoCE retries for ever
set -euo pipefail

programs=${SETTLE_BUILD:?run this through runfabtests}/fabtests
test=("$programs/${LOSS_PROGRAM:-functional/loss_silent}" -T 75 "$@" -s 198.51.100.1)
export LOSS_PEER_ADDRESS=198.51.100.2

case $1 in
cut)
	exec nft "add rule ip link cuts ip saddr $LOSS_PEER_ADDRESS drop
		add rule ip link cuts ip daddr $LOSS_PEER_ADDRESS drop"
	;;
mend) exec nft flush chain ip link cuts ;;
esac

if [[ $SETTLE_CORE == verbs ]]; then
	[[ -z ${LOSS_FINITE_RETRY:-} ]] ||
		test=(env LD_PRELOAD="$programs/common/programs/.libs/finite_retry.so" "${test[@]}")
	exec "$SETTLE_SOURCE/contrib/two-hosts" run "${test[@]}"
fi

PATH+=:/usr/sbin
if [[ -z ${TWO_HOSTS:-} ]]; then
	if ! unshare --map-root-user --net nft add table ip link; then
		echo "this needs a network namespace, and nftables in it"
		exit 77
	fi
	TWO_HOSTS=$0 exec unshare --map-root-user --net "$0" "$@"
fi
ip link set lo up
ip address add 198.51.100.1 dev lo
ip address add "$LOSS_PEER_ADDRESS" dev lo
nft "add table ip link
	add chain ip link cuts { type filter hook input priority 0; }
	add chain ip link firewall { type filter hook input priority 1; }"
[[ -z ${LOSS_FINITE_RETRY:-} ]] || echo 4 >/proc/sys/net/ipv4/tcp_retries2
[[ -z ${LOSS_FIREWALL:-} ]] || nft add rule ip link firewall tcp dport 0 drop
exec "${test[@]}"
