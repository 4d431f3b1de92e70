#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# Generates ./configure.
set -eu
cd "$(dirname "$0")"

require() {
	command -v "$1" >/dev/null && return
	echo "autogen.sh: $1 is missing (Debian: $2)" >&2
	exit 1
}

require autoreconf autoconf
require automake automake
require libtoolize libtool
require pkg-config pkg-config
mkdir -p config
autoreconf --install --force
