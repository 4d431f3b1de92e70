#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# The header and the manual's example compile, and each setting is in the manual.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

read -ra fabric_flags < <(sed -n 's/^FABRIC_CFLAGS = //p' "$SETTLE_BUILD/Makefile")

# compile COMPILER LANGUAGE STANDARD FILE
compile() {
	"$1" -x "$2" -std="$3" -Wall -Wextra -Werror -I"$SETTLE_SOURCE/include" \
		"${fabric_flags[@]}" -c -o "$scratch/object" "$4" 2>&1 || echo failed
}

expect "the manual has the settings that the layer has" \
	"$(query -e | grep -o '^FI_OFI_SETTLE_[A-Z_]*' | sort)" \
	"$(sed -n 's/^\.BR \(FI_OFI_SETTLE_[A-Z_]*\) " (.*/\1/p' \
		"$SETTLE_SOURCE/man/fi_settle.7" | sort)"

echo '#include <rdma/fi_ext_settle.h>' >"$scratch/header"
sed -n '/^\.SH EXAMPLE/,/^\.EE/{/^\.EX/,/^\.EE/p}' "$SETTLE_SOURCE/man/fi_settle_ops.3" |
	sed '/^\.E[XE]/d; s/\\-/-/g; s/\\e/\\/g' >"$scratch/example"
expect "the example is found" 1 "$(grep -c fi_open_ops "$scratch/example")"
for file in header example; do
	expect "the $file as C" "" "$(compile cc c gnu11 "$scratch/$file")"
done
need c++
for file in header example; do
	expect "the $file as C++" "" "$(compile c++ c++ c++11 "$scratch/$file")"
done
finish
