# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='make install, then use, move and remove what it installed'

provider_is_listed() {
	FI_PROVIDER_PATH=$1/lib/libfabric \
		fi_info -p 'tcp;ofi_rxm;ofi_settle' | grep 'provider: .*ofi_settle'
}

plugins_use_own_engine() {
	local plugin
	for plugin in libsettle-fi.so libsettle_hook-fi.so; do
		ldd "$1/lib/libfabric/$plugin" |
			grep -F "=> $1/lib/libfabric/../ofi_settle/" || return
	done
}

header_compiles_by_pkg_config() {
	local flags
	read -ra flags < <(PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig:${PKG_CONFIG_PATH:-} \
		pkg-config --cflags ofi_settle) &&
		cc "${flags[@]}" -Wall -Werror -fsyntax-only -x c - \
			<<<'#include <rdma/fi_ext_settle.h>'
}

manuals_are_installed() {
	local page
	for page in man/*.[1-9]; do
		cmp "$page" "$work/prefix/share/man/man${page##*.}/${page#man/}" || return
	done
}

completion_is_installed() {
	cmp contrib/completion/fi_settle "$work/prefix/share/bash-completion/completions/fi_settle"
}

no_development_leftovers() {
	prints_nothing find "$work/prefix/lib" -type l -o -name '*.la' -o -name '*.a'
}

uninstall_leaves_nothing() {
	make -s -C "$work/release" uninstall &&
		prints_nothing find "$work/prefix" -not -type d -o -name ofi_settle
}

run_stage() {
	need_release_build || return
	step 'make install' make -s -j "$job_count" -C "$work/release" install || return
	step 'fi_info lists the provider' provider_is_listed "$work/prefix"
	step 'pkg-config finds the header' header_compiles_by_pkg_config
	step 'the manuals are installed' manuals_are_installed
	step 'shell completion is installed' completion_is_installed
	step 'no libtool archive or link is installed' no_development_leftovers
	rm -rf "$work/moved" && cp -a "$work/prefix" "$work/moved" || return
	step 'moved plugins find their own engine' plugins_use_own_engine "$work/moved"
	step 'make uninstall' uninstall_leaves_nothing
	close_scenario "$work/moved/lib/libfabric"
}
