#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# The tool finds its plugins relative to itself, and says if there are none.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool

configured() {
	sed -n "s/^$1 = //p" "$SETTLE_BUILD/Makefile"
}

[[ $(configured bindir):$(configured libdir) == *\}/bin:*\}/lib ]] ||
	skip 'this build has its own bindir or libdir'
[[ ! -e $(configured prefix)/lib/libfabric/libsettle_hook-fi.so ]] ||
	skip 'the plugins are installed, so they cannot go missing'

moved="$(realpath "$scratch")/it's a \$prefix"
mkdir -p "$moved"/{bin,lib/libfabric}
cp "$tool" "$moved/bin"
tool=$moved/bin/fi_settle
expect_like 'run with no plugin' '*cannot find the plugin*status 125' \
	"$(outcome "$tool" run true)"
expect_like 'env with no plugin' '*cannot find the plugin*status 1' "$(outcome "$tool" env)"
expect_like 'doctor with no plugin' 'problem  plugin not found*fix: *would not protect*status 1' \
	"$(outcome "$tool" doctor)"

touch "$moved/lib/libfabric/libsettle_hook-fi.so"
expect_like 'doctor with a broken plugin' '*problem  plugin not loaded*fix: *status 1' \
	"$(outcome "$tool" doctor)"

cp "$plugins"/*.so "$moved/lib/libfabric"
ln -s "$tool" "$scratch/link"
expect 'a moved prefix, through a link' "$moved/lib/libfabric" \
	"$(output "$scratch/link" run printenv FI_PROVIDER_PATH | cut -d : -f 1)"
start_waiter rdm spin
expect_like 'a program runs on the moved plugin' '?*' \
	"$(grep -F "$moved/lib/libfabric/libsettle_hook-fi.so" "/proc/$pid/maps")"
stop
finish
