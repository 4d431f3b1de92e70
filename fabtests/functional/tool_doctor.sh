#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# fi_settle doctor; tool_prefix.sh covers missing plugins.
# shellcheck source=fabtests/common/lib.sh
. "$(dirname "$0")/../common/lib.sh"
use_tool
need cc

# doctor [VARIABLE=value...]: on tcp, even where there is a device.
doctor() {
	outcome env FI_PROVIDER=^verbs "$@" "$tool" doctor
}

said=$(doctor)
expect_like 'it names the libfabric' '*ok       libfabric [12].* from /*libfabric.so*' "$said"
expect_like 'it opens an endpoint' '*opened a protected endpoint: tcp;ofi_rxm*' "$said"
expect 'the promises are in force' 4 "$(grep -c '^ok  *in force: ' <<<"$said")"
expect_like 'device memory is not covered' '*FI_HMEM stays on ofi_rxm*' "$said"
expect_like 'no device' '*warning  no device*fix: load the adapter*' "$said"
expect_like 'the verdict' $'*would protect a program here.\nstatus 0' "$said"

if FI_PROVIDER=tcp fi_info -t FI_EP_RDM | grep -qx 'provider: tcp'; then
	expect_like 'plain tcp is tried too' "*tcp's own RDM endpoint is protected too*" "$said"
fi
expect 'the first offer is covered' 0 "$(grep -c ' first' <<<"$said")"
expect 'its advice on FI_PROVIDER works' 'status 0' "$(doctor FI_PROVIDER=verbs,tcp | grep -E ' first|^status')"

said=$(ulimit -l 0 && doctor FI_OFI_SETTLE_KEEPALIV=1 FI_OFI_SETTLE_CANCEL_ON_CLOSE=0 \
	FI_OFI_SETTLE_DEADLINE=5)
expect_like 'a low memlock limit' '*warning  the memlock limit is 0 KiB*fix: ulimit -l*' "$said"
expect_like 'a misspelt setting' \
	'*KEEPALIV is not a setting*fix: did you mean FI_OFI_SETTLE_KEEPALIVE[?]*' "$said"
expect 'right spellings pass' 1 "$(grep -c 'is not a setting' <<<"$said")"
expect_like 'a promise that is off' \
	'*not in force: close*fix: unset FI_OFI_SETTLE_CANCEL_ON_CLOSE*' "$said"
expect_like 'a deadline' '*in force: sends and RMA have a deadline*' "$said"
expect_like 'warnings do not fail' '*status 0' "$said"

for provider in udp nonesuch; do
	expect_like "FI_PROVIDER=$provider" \
		"*problem  FI_PROVIDER=$provider hides the layer*fix: unset FI_PROVIDER*status 1" \
		"$(doctor FI_PROVIDER=$provider)"
done
expect_like 'the layer by name' '*would protect*status 0' \
	"$(doctor 'FI_PROVIDER=tcp;ofi_rxm;ofi_settle')"
expect_like 'MSG endpoints by name' '*protected endpoint: tcp;ofi_settle*status 0' \
	"$(doctor 'FI_PROVIDER=tcp;ofi_settle')"
# LeakSanitizer needs descriptors too.
expect_like 'an endpoint that does not open' \
	'*problem  fi_* on tcp;ofi_rxm failed: *fix: *open files*status 1' \
	"$(ulimit -n 8 && doctor ASAN_OPTIONS=detect_leaks=0)"

{
	echo 'unsigned fi_version(void) { return 1 << 16 | 16; }'
	printf 'void fi_%s(void) {}\n' getinfo dupinfo freeinfo fabric getparams freeparams strerror
} | library "$scratch/libfabric.so.1"
expect_like 'a libfabric that is too old' '*problem  libfabric 1.16 from *fix: *status 1' \
	"$(doctor "LD_LIBRARY_PATH=$scratch")"
finish
