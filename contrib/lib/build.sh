# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# Out-of-tree builds for contrib/check and contrib/demo. Needs common.sh.

job_count=$(nproc)

# generate_configure WORK: sets configure_script. A source tree that was
# configured in place cannot serve another build, so a clean copy does.
generate_configure() {
	local tree=$source_dir
	if [[ -f $source_dir/config.status ]]; then
		tree=$1/source
		copy_source "$tree" || return
	fi
	configure_script=$tree/configure
	[[ $configure_script -nt $tree/configure.ac ]] || "$tree/autogen.sh"
}

copy_source() {
	rm -rf "$1" && mkdir -p "$1" &&
		tar -C "$source_dir" -c --exclude='*.o' --exclude='*.l[oa]' \
			--exclude=.libs --exclude=.deps --exclude=.dirstamp \
			--exclude=./.git --exclude="./build*" --exclude=./Makefile \
			--exclude=./config.status --exclude=./config.h \
			--exclude=./configure . |
		tar -C "$1" -x
}

# build_tree DIR TARGET [CONFIGURE_OPTION...]
build_tree() (
	local directory=$1 target=$2 configure_script
	shift 2
	mkdir -p "$directory" && generate_configure "$directory" &&
		cd "$directory" && "$configure_script" --quiet "$@" &&
		make -s -j "$job_count" "$target"
)

# on_verbs SECONDS COMMAND...: on this machine's RDMA device, else in a guest.
on_verbs() {
	local seconds=$1 address
	shift
	if address=$(rdma_address); then
		say "using the RDMA device at $address"
		"$@"
	else
		say "no RDMA device here; booting a Soft-RoCE guest"
		GUEST_SECONDS=${GUEST_SECONDS:-$seconds} "$source_dir/contrib/guest" "$@"
	fi
}

# Prints the packages that on_verbs needs here.
verbs_packages() {
	rdma_address >/dev/null || printf '%s\n' "${guest_packages[@]}"
}

announce_guest_image() {
	if ! rdma_address >/dev/null && [[ ! -f ${GUEST_CACHE:-$cache_dir/guest}/initrd ]]; then
		say "will download Debian's kernel and keep a guest image in ${GUEST_CACHE:-$cache_dir/guest}"
	fi
}
