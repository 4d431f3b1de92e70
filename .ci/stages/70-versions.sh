# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='the same binaries on libfabric 2.6 over tcp; with --full, 1.22 and more, and verbs'
! $full || mapfile -t packages < <(verbs_packages)
packages+=("${tcp_suite_packages[@]}")
other_versions=(2.6.0)
# conda-forge has nothing from 1.18 to 1.21 that installs.
! $full || other_versions=(1.22.0 2.0.0 2.1.0 2.6.0)

have_runtime() {
	[[ -e $cache_dir/libfabric-$1/lib/libfabric.so.1 ]]
}

have_headers() {
	[[ -e $cache_dir/libfabric-$1/include/rdma/fabric.h ]]
}

announce() {
	local version
	command -v micromamba >/dev/null || return 0
	for version in "${other_versions[@]}"; do
		have_runtime "$version" ||
			say "will install conda-forge's libfabric $version in $cache_dir"
	done
}

# from_conda_forge create|install PACKAGE VERSION
from_conda_forge() {
	with_progress "installing $2 $3" micromamba "$1" -y \
		-p "$cache_dir/libfabric-$3" -c conda-forge "$2=$3"
}

# The dynamic linker would refuse the engine on an older library.
imports_fit_1_17() {
	objdump -T "$work"/release/prov/settle/.libs/*.so |
		grep -Eo 'FABRIC_[0-9.]+' | sort -u >"$work/imports" &&
		! grep -v '^FABRIC_1\.[0-6]$' "$work/imports"
}

# An rpath in the tests would make every run use the system's library.
tests_load() {
	LD_LIBRARY_PATH=$1/lib ldd "$work/release/fabtests/functional/close_queues" |
		grep -F "=> $1/lib/libfabric.so.1"
}

# build_on_headers VERSION: the provider and one test. Sets newest_build.
build_on_headers() {
	local name=headers-$1
	if $full && ! have_headers "$1"; then
		from_conda_forge install libfabric-devel "$1" ||
			skip "building on libfabric $1: its headers could not be installed"
	fi
	have_headers "$1" || return 0
	step "building on libfabric $1's headers" build_tree "$work/$name" all \
		--enable-werror --with-libfabric="$cache_dir/libfabric-$1" CFLAGS=-O0 &&
		step 'building the test of newer calls' make -s -j "$job_count" \
			-C "$work/$name" fabtests/functional/api_newer &&
		newest_build=$name
}

# run_on_version tcp_suite|verbs_suite VERSION [RUNFABTESTS_OPTION...]
run_on_version() {
	local runtime=(--libfabric "$cache_dir/libfabric-$2")
	say "libfabric $2"
	"$1" release "${runtime[@]}" "${@:3}"
	[[ -z $newest_build || $2 != @(1.22|2.6).* ]] || "$1" "$newest_build" "${runtime[@]}" --way both \
		--plugins "$work/release/prov/settle/.libs" --suites "$source_dir/fabtests/suites/newer"
}

run_stage() {
	local version newest_build=''
	need_release_build || return
	if pkg-config --max-version 1.19.99 libfabric; then
		step 'the provider imports only what 1.17 has' imports_fit_1_17
	else
		skip 'symbol versions: the build is on libfabric 1.20 or later'
	fi
	for version in "${other_versions[@]}"; do
		if ! have_runtime "$version"; then
			if ! command -v micromamba >/dev/null; then
				skip "libfabric $version: micromamba, which installs it, is not on PATH"
				continue
			fi
			from_conda_forge create libfabric "$version" || return
		fi
		step "the tests load libfabric $version" tests_load "$cache_dir/libfabric-$version"
		[[ $version != @(1.22|2.6).* ]] || build_on_headers "$version"
		# Other stages run the slow cases on the oldest. This adds the newest.
		if [[ $version == 2.6.* ]]; then
			run_on_version tcp_suite "$version" "${tier[@]}"
		else
			run_on_version tcp_suite "$version" --way swapped
		fi
		if $full && [[ $version == @(1.22|2.0|2.6).* ]]; then
			run_on_version verbs_suite "$version" --way swapped
		fi
	done
}
