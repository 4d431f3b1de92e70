# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='the same binaries on libfabric 2.6: tcp, and verbs with --full'
! $full || mapfile -t packages < <(verbs_packages)
libfabric2_prefix=$cache_dir/libfabric-2.6.0

have_libfabric2() {
	[[ -e $libfabric2_prefix/lib/libfabric.so.1 ]]
}

announce() {
	if ! have_libfabric2 && command -v micromamba >/dev/null; then
		say "will install conda-forge's libfabric 2.6.0 in $libfabric2_prefix"
	fi
}

run_stage() {
	need_release_build || return
	if ! have_libfabric2; then
		if ! command -v micromamba >/dev/null; then
			skip 'libfabric 2.6: micromamba, which installs it, is not on PATH'
			return
		fi
		with_progress 'installing libfabric 2.6.0' micromamba create -y \
			-p "$libfabric2_prefix" -c conda-forge libfabric=2.6.0 || return
	fi
	tcp_suite release --libfabric "$libfabric2_prefix"
	! $full || verbs_suite release --libfabric "$libfabric2_prefix"
}
