#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# A plugin exports its entry point and nothing else.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"

for plugin in libsettle-fi.so libsettle_hook-fi.so; do
	expect "$plugin" fi_prov_ini "$(nm -D --defined-only \
		"$FI_PROVIDER_PATH/$plugin" | awk '$2 != "A" { print $3 }')"
done
finish
