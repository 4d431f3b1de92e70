# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='the fabtests with threads on tcp, with assertions and ThreadSanitizer'
packages=(util-linux)
tsan_cases=(--core tcp --suites "$source_dir/fabtests/suites/tsan" "${tier[@]}")

build_threaded_tests() {
	local programs
	mapfile -t programs < <(fabtests/runfabtests "${tsan_cases[@]}" --list |
		grep -Eo ' [a-z]+/[a-z0-9_/]+' | sed 's|^ |fabtests/|' | sort -u)
	build_tree "$work/tsan" all --enable-werror --enable-debug \
		CFLAGS='-O1 -g1 -fsanitize=thread' &&
		make -s -j "$job_count" -C "$work/tsan" "${programs[@]}"
}

# Nothing is suppressed. libfabric is not instrumented, but its locks are seen.
run_stage() {
	local fixed_layout=(setarch -R)
	# Some kernels randomise more address bits than the runtime leaves room for.
	setarch -R true 2>/dev/null || fixed_layout=()
	prepare 'building (tsan)' build_threaded_tests || return
	export TSAN_OPTIONS='halt_on_error=1 second_deadlock_stack=1'
	# rxm clears its buffers at each open, which is slow with shadow memory.
	export FI_OFI_RXM_MSG_RX_SIZE=32 FI_OFI_RXM_BUFFER_SIZE=1024
	suite "${fixed_layout[@]}" fabtests/runfabtests "${tsan_cases[@]}" \
		-j "$job_count" --build "$work/tsan"
}
