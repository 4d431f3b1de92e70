# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='fabtests on tcp, with assertions, AddressSanitizer and UBSan'
packages=("${tcp_suite_packages[@]}")

run_stage() {
	local flags='-O1 -g1 -fno-omit-frame-pointer'
	flags+=' -fsanitize=address,undefined -fno-sanitize-recover=all'
	need_build asan --enable-debug CFLAGS="$flags" || return
	export UBSAN_OPTIONS=print_stacktrace=1
	# Stock programs such as fi_info get the runtime late, with the plugin.
	export ASAN_OPTIONS=verify_asan_link_order=0
	# It misjudges a plugin's thread-local block at some addresses, and crashes.
	ASAN_OPTIONS+=:intercept_tls_get_addr=0
	# Between this stage and tcp, every case runs both by name and as a hook.
	tcp_suite asan --way swapped "${tier[@]}"
}
