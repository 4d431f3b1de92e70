# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='contrib/bench runs and writes complete JSON; no time is judged. With --full, the demo'
packages=(jq)

# Two arrangements of two endpoint types, and resuming in two protocols, with two
# tests at two sizes. Without "input", jq would accept an empty file.
check_results() {
	jq -en 'input | (.comparisons | length == 24) and
		all(.comparisons[]; .baseline.value > 0 and
			(.ratios | (keys == ["noop", "settle"] or keys == ["on"]) and all(.[]; .median > 0))) and
		[.time_to_know[].way] == ["stock", "settle"] and
		[.time_to_resume[].provider] == ["tcp;ofi_rxm", "tcp"]' "$work/bench.json"
}

run_stage() {
	need_release_build || return
	! $full || long_step 'the demo, on tcp' contrib/demo --core tcp --build "$work"
	step 'a short benchmark' "$source_dir/contrib/bench" --built "$work/release" \
		--quick --rounds 1 --turns 1 --threads 1 --sizes 8,64k \
		--json "$work/bench.json" cpu loopback know resume &&
		step 'its JSON' check_results
}
