# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='with --full: an installed Mercury (pkg-config, or MERCURY_PREFIX), as DAOS uses it'
! $full || mapfile -t packages < <(verbs_packages && printf '%s\n' clang-tidy nftables iproute2)
example=.ci/consumers/mercury_failover

mercury_config() {
	PKG_CONFIG_PATH=${MERCURY_PREFIX:+$MERCURY_PREFIX/lib/pkgconfig:}${PKG_CONFIG_PATH:-} \
		pkg-config "$@" mercury
}

compile_example() {
	local flags
	read -ra flags < <(mercury_config --cflags --libs)
	"${CC:-cc}" -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror "$example"/*.c \
		-o "$work/failover" "${flags[@]}" -Wl,-rpath,"$(mercury_config --variable=libdir)"
}

# through_breaks env [VARIABLE=VALUE]
through_breaks() {
	local prefix
	prefix=$(mercury_config --variable=prefix)
	if [[ ! -x $prefix/bin/hg_bw_write ]]; then
		skip "Mercury through breaks: hg_bw_write is not in $prefix/bin"
		return
	fi
	set -- "$@" "MERCURY_PREFIX=$prefix" .ci/consumers/broken-link "$work/release"
	suite "$@" tcp mercury
	suite beside_device 900 "$@" verbs mercury
}

run_stage() {
	local mercury=(env)
	if ! $full; then
		skip 'Mercury runs only with --full'
		return
	fi
	if [[ -z ${MERCURY_PREFIX:-} ]] && ! mercury_config --atleast-version=2.4; then
		skip 'Mercury 2.4 or later is not installed; MERCURY_PREFIX can name its prefix'
		return
	fi
	prepare 'finding Mercury 2.4 or later' mercury_config --print-errors --atleast-version=2.4 || return
	need_release_build || return
	step 'compiling the example' compile_example || return
	step 'clang-tidy on the example' clang_tidy "$example" \
		--extra-arg=-isystem"$(mercury_config --variable=includedir)"
	# DAOS pins this release, and in it Mercury's ofi+tcp is tcp's own endpoint.
	if [[ -e $cache_dir/libfabric-1.22.0/lib/libfabric.so.1 ]]; then
		mercury+=("LIBFABRIC=$cache_dir/libfabric-1.22.0")
	else
		skip 'libfabric 1.22: the versions stage has not installed it'
	fi
	through_breaks "${mercury[@]}"
	mercury+=(.ci/consumers/mercury "$(mercury_config --variable=prefix)/bin"
		"$work/failover" "$work/release")
	suite "${mercury[@]}" tcp
	suite beside_device 1800 "${mercury[@]}" verbs
}
