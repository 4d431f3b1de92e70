# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='instructions, allocations, memory and shared cache lines'
packages=(valgrind)

run_stage() {
	if [[ $(uname -m) != x86_64 || -n ${CC:-}${CFLAGS:-} ]]; then
		skip "the limits are for x86-64, with the default compiler and flags"
		return
	fi
	need_release_build &&
		suite "$source_dir/contrib/bench-instructions" --check "${tier[@]}" "$work/release"
}
