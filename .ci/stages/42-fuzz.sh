# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='with --full or --only: the libFuzzer targets of fabtests/fuzz, from a fixed seed'
packages=(clang libclang-rt-14-dev)

fuzz_targets() {
	grep -v '^#' fabtests/fuzz/targets
}

build_fuzz_targets() {
	local flags='-O1 -g1 -fno-omit-frame-pointer' programs
	flags+=' -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	mapfile -t programs < <(fuzz_targets | awk '{ print "fabtests/fuzz/" $1 }')
	build_tree "$work/fuzz" "${programs[0]}" --enable-werror --enable-debug \
		CC=clang CFLAGS="$flags" &&
		make -s -j "$job_count" -C "$work/fuzz" "${programs[@]}"
}

# fuzz NAME RUNS LONGEST: new inputs go to the first directory, not to the tree.
fuzz() {
	local found=$work/fuzz/found/$1
	mkdir -p "$found" && "$work/fuzz/fabtests/fuzz/$1" -seed=1 -runs="$2" \
		-max_len="$3" -len_control=0 -timeout=60 -verbosity=0 \
		-artifact_prefix="$found-" "$found" "fabtests/fuzz/inputs/$1" && return
	echo "To repeat it: $work/fuzz/fabtests/fuzz/$1 $found-*"
	echo "Once it is fixed, keep that input in fabtests/fuzz/inputs/$1."
	return 1
}

fuzz_line() {
	local name runs full_runs longest
	read -r name runs full_runs longest <<<"$1"
	! $full || runs=$full_runs
	long_step "$name, $runs runs" fuzz "$name" "$runs" "$longest"
}

run_stage() {
	if ! $full && [[ -z $only ]]; then
		skip 'fuzzing runs only with --full, or briefly with --only fuzz'
		return
	fi
	export UBSAN_OPTIONS=print_stacktrace=1
	# A library that libfabric links would catch abort(), and leave a file behind.
	export IPATH_NO_BACKTRACE=1
	prepare 'building the targets' build_fuzz_targets || return
	for_each "$job_count" fuzz_line < <(fuzz_targets)
}
