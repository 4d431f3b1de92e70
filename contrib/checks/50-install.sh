# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='make install, then use and remove what it installed'

installed_provider_is_listed() {
	FI_PROVIDER_PATH=$work/prefix/lib/libfabric \
		fi_info -p 'tcp;ofi_rxm;ofi_settle' | grep 'provider: .*ofi_settle'
}

plugins_use_installed_engine() {
	local plugin
	for plugin in libsettle-fi.so libsettle_hook-fi.so; do
		ldd "$work/prefix/lib/libfabric/$plugin" |
			grep -F "=> $work/prefix/lib/ofi_settle/" || return
	done
}

uninstall_leaves_nothing() {
	make -s -C "$work/release" uninstall &&
		! find "$work/prefix" -not -type d | grep .
}

run_stage() {
	need_release_build || return
	step 'make install' make -s -C "$work/release" install || return
	step 'fi_info lists the provider' installed_provider_is_listed
	step 'the plugins find the engine' plugins_use_installed_engine
	step 'the manual is installed' test -s "$work/prefix/share/man/man7/fi_settle.7"
	tcp_suite release --plugins "$work/prefix/lib/libfabric" functional/close_queues
	step 'make uninstall' uninstall_leaves_nothing
}
