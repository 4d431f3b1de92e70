# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='contrib/soak on tcp; with --full 1,000 kills and 10,000 breaks, fewer on verbs, on 2.6 too, and a window full for ten minutes'
! $full || mapfile -t packages < <(verbs_packages && printf '%s\n' "${tcp_suite_packages[@]}")

announce() {
	! $full || announce_guest_image
}

logged_soak() {
	"$source_dir/contrib/soak" --built "$work/release" --patience 30 "$@" 2>&1 |
		tee "$work/soak.log"
}

# soak CORE COUNT WAY SRX [OPTION...]: the count is of $harm.
soak() {
	: >"$work/soak.log"
	long_step "$2 $harm on $1: $3, shared receives $4${6:+, ${6##*/}}" \
		logged_soak --core "$1" "--$harm" "$2" --way "$3" --srx "$4" "${@:5}" &&
		sed -n '/^Way /,+1p' "$work/soak.log"
}

soak_fully() {
	soak tcp 1000 name off "$@"
	soak tcp 1000 hook on "$@"
	soak tcp 1000 plain off "$@"
	soak verbs 200 name off "$@"
	soak verbs 200 hook on "$@"
	local harm=breaks
	soak tcp 10000 name off "$@"
	soak tcp 10000 plain off "$@"
	soak verbs 300 hook off "$@"
}

run_stage() {
	local newest=$cache_dir/libfabric-2.6.0 harm=kills
	need_release_build || return
	if ! $full; then
		soak tcp 50 name off
		soak tcp 50 hook on
		soak tcp 50 plain off
		return
	fi
	tcp_suite release --suites "$source_dir/fabtests/suites/long" -j 8 --timeout 900
	soak_fully
	if [[ -e $newest/lib/libfabric.so.1 ]]; then
		soak_fully --libfabric "$newest"
	else
		skip "libfabric 2.6: the versions stage has not installed it"
	fi
}
