# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2034,SC2154
# Runs other people's programs with the layer, and counts the results. Stock
# libfabric runs to explain a failure, or always if WITH_STOCK=1. Needs common.sh.

# shellcheck source=.ci/lib/kept-cases.sh
. "$source_dir/.ci/lib/kept-cases.sh"

passed=0 failed=0 skipped=0
filters=() on_stock=()

# start_comparison BUILD CORE [FILTER...]: sets core, address and log, and enters
# a scratch directory.
start_comparison() {
	[[ ${2:-} =~ ^(tcp|verbs)$ ]] || die "name a build tree, then tcp or verbs; see --help"
	[[ -f $1/prov/settle/.libs/libsettle-fi.so ]] || die "the plugins are not built in $1"
	core=$2 address=127.0.0.1 filters=("${@:3}")
	[[ $core == tcp ]] || address=$(rdma_address) || die "no active RDMA device"
	unset FI_HOOK FI_PROVIDER "${!FI_OFI_SETTLE_@}"
	FI_PROVIDER_PATH=$(realpath "$1/prov/settle/.libs")
	export FI_PROVIDER_PATH FI_OFI_SETTLE_SUMMARY=1
	load_kept_cases
	scratch=$(mktemp -d) || exit
	log=$scratch/log
	trap 'rm -rf "$scratch"' EXIT
	ulimit -c 0
	cd "$scratch" || exit
}

is_selected() {
	local filter
	for filter in "${filters[@]}"; do
		[[ $1 != *"$filter"* ]] || return 0
	done
	((${#filters[@]} == 0))
}

# summaries_add_up COUNT: the log has at least COUNT summary lines, all sound.
summaries_add_up() {
	local line seen=0
	local counts='ofi_settle: .* posted=([0-9]+) completed=([0-9]+) failed=([0-9]+) canceled=([0-9]+)'
	while read -r line; do
		[[ $line =~ $counts ]] || continue
		((BASH_REMATCH[1] == BASH_REMATCH[2] + BASH_REMATCH[3] + BASH_REMATCH[4])) ||
			return
		seen=$((seen + 1))
	done <"$log"
	((seen >= $1))
}

# judge LABEL SUMMARY_COUNT COMMAND...: one counted run with the layer. If it
# fails, and so does the command in the array on_stock, it is a skip.
judge() {
	local start=$SECONDS reason='' output
	if is_kept "$1"; then
		echo "KEPT $1"
		passed=$((passed + 1))
		return
	fi
	: >"$log"
	"${@:3}" >>"$log" 2>&1 </dev/null || reason="status $?"
	output=$(tail -n 30 "$log" | sed 's/^/    /')
	if [[ -z $reason ]]; then
		summaries_add_up "$2" || reason='summary lines are missing or do not add up'
	elif ((${#on_stock[@]})) && ! FI_HOOK='' passes_on_stock "$1" "${on_stock[@]}"; then
		skip_case "$1: fails, as on stock"
		return 1
	fi
	if [[ -z $reason ]]; then
		echo "PASS $1 ($((SECONDS - start)) s)"
		passed=$((passed + 1))
	else
		printf '%s\n' "FAIL $1: $reason" "$output"
		failed=$((failed + 1))
	fi
}

# show_stock LABEL COMMAND...
show_stock() {
	[[ ${WITH_STOCK:-0} == 0 ]] || passes_on_stock "$@"
}

# passes_on_stock LABEL COMMAND...: prints the outcome, which is not counted.
passes_on_stock() {
	local status=0
	: >"$log"
	"${@:2}" >>"$log" 2>&1 </dev/null || status=$?
	if ((status == 0)); then
		echo "     $1 [stock] passes"
	else
		echo "     $1 [stock] fails with status $status: $(tail -n 1 "$log")"
	fi
	return "$status"
}

skip_case() {
	echo "SKIP $*"
	skipped=$((skipped + 1))
}

finish_comparison() {
	((passed + failed + skipped)) || die "no case matches: ${filters[*]}"
	echo "$passed passed, $failed failed, $skipped skipped"
	((failed == 0))
}
