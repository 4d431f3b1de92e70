# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
# Messages, paths and package installation for the scripts in contrib.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/ofi_settle
export source_dir cache_dir
PATH=$PATH:/usr/sbin:/sbin

# Debian 12 packages.
# shellcheck disable=SC2034
build_packages=(gcc libc6-dev make autoconf automake libtool pkg-config
	libfabric-dev libjson-c-dev libfabric-bin ibverbs-providers iproute2)
# shellcheck disable=SC2034
guest_packages=(qemu-system-x86 busybox-static cpio kmod iproute2 hostname
	ibverbs-providers)

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 2
}

# The comment at the top of a script is its manual.
print_help() {
	sed -n '3,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# missing_packages PACKAGE...
missing_packages() {
	local package
	for package in $(printf '%s\n' "$@" | sort -u); do
		dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null |
			grep -q 'ok installed' || echo "$package"
	done
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

# install_packages PACKAGE...: announces and installs those that are absent.
install_packages() {
	local missing
	if ! command -v apt-get >/dev/null; then
		say "no apt-get here; assuming the equivalents of: $*"
		return
	fi
	mapfile -t missing < <(missing_packages "$@")
	if ((${#missing[@]} == 0)); then
		say "all required Debian packages are present"
		return
	fi
	say "will install these Debian packages: ${missing[*]}"
	((EUID == 0)) || command -v sudo >/dev/null ||
		die "sudo is absent; as root, run: apt-get install ${missing[*]}"
	as_root apt-get update -qq || say "apt-get update failed; using the old lists"
	with_progress "installing" as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
		die "could not install ${missing[*]}"
}

# with_progress LABEL COMMAND...: prints dots, and the output only on failure.
with_progress() {
	local label=$1 log ticker status=0 start=$SECONDS
	shift
	log=$(mktemp)
	printf '%s: %s ' "${0##*/}" "$label" >&2
	(
		trap - EXIT
		while sleep 2 2>/dev/null && kill -0 $$ 2>/dev/null; do
			printf . >&2
		done
	) >/dev/null &
	ticker=$!
	"$@" >"$log" 2>&1 || status=$?
	kill "$ticker" 2>/dev/null || true
	wait "$ticker" 2>/dev/null || true
	if ((status == 0)); then
		echo " done ($((SECONDS - start)) s)" >&2
	else
		echo " failed" >&2
		tail -n 60 "$log" >&2
	fi
	rm -f "$log"
	return "$status"
}

# Prints the IPv4 address of an active RDMA port; fails if there is none.
rdma_address() {
	local port interface interfaces address
	for port in /sys/class/infiniband/*/ports/*; do
		grep -qs ACTIVE "$port/state" || continue
		# Containers often show the host's devices without granting them.
		compgen -G '/dev/infiniband/uverbs*' >/dev/null || return 1
		interfaces=$(cat "$port/gid_attrs/ndevs/0" 2>/dev/null ||
			ls "${port%/ports/*}/device/net" 2>/dev/null) || continue
		for interface in $interfaces; do
			read -r _ _ _ address _ < <(ip -o -4 addr show dev "$interface") ||
				continue
			echo "${address%/*}"
			return 0
		done
	done
	return 1
}

# provider_name CORE TYPE: the stock provider for an endpoint type.
provider_name() {
	if [[ $2 == rdm ]]; then
		echo "$1;ofi_rxm"
	else
		echo "$1"
	fi
}

# require_count NAME VALUE
require_count() {
	[[ $2 =~ ^[1-9][0-9]*$ ]] || die "$1: \"$2\" is not a positive whole number"
}
