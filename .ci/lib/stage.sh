# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# What the stages in .ci/stages call. Needs common.sh, build.sh and results.sh.

# prepare LABEL COMMAND...: work that checks depend on. Only its failure counts.
prepare() {
	with_progress "$@" && return
	tally 0 1 0
	return 1
}

# step LABEL COMMAND...: one counted check.
step() {
	prepare "$@" && tally 1 0 0
}

# long_step LABEL COMMAND...: a step that --resume does not repeat once it has
# passed, so no later step may need what it leaves behind.
long_step() {
	local record
	record=$(record_of "$1")
	reuse "$record.finished" "$1" && return
	step "$@" && echo "1 0 0 $state new" >"$record.finished"
}

# skip REASON: --resume tries the stage again, since the reason may have gone.
skip() {
	echo "SKIP $*"
	tally 0 0 1
	: >"$results/skipped"
}

# suite COMMAND...: counts each case of a command whose output ends as
# runfabtests' does. It gets $KEPT_CASES: see kept-cases.sh.
suite() {
	local record status=0
	record=$(record_of "$@")
	reuse "$record.finished" "${*//$source_dir\//}" && return
	echo "state $state" >>"$record.log"
	passed_cases "$record.log" | cut -d ' ' -f 2- >"$record.cases"
	KEPT_CASES=$record.cases "$@" | tee -a "$record.log" || status=$?
	suite_tally "$record.log" "$status" | tee "$record.tally" >>"$results/tally"
	! has_failures "$record.tally" && keep "$record.tally" "$record.finished"
}

# beside_device SECONDS COMMAND...: for a suite on verbs.
beside_device() {
	on_verbs "$1" env "KEPT_CASES=${KEPT_CASES:-}" "${@:2}"
}

# for_each JOBS FUNCTION: calls it with each line of the input, JOBS at a time.
# No input is a failure: a list that cannot be read must not pass.
for_each() {
	local lines line running=0
	mapfile -t lines
	((${#lines[@]})) || prepare "finding work for $2" false || return
	for line in "${lines[@]}"; do
		((running++ < $1)) || wait -n
		{
			# Or the job would outlive an interrupt.
			trap - INT
			printf '%s\n' "$("$2" "$line" 2>&1 </dev/null)"
		} &
	done
	wait
}

# prints_nothing COMMAND...: unlike "! COMMAND | grep .", fails if it does.
prints_nothing() {
	local output
	output=$("$@") && echo "$output" && [[ -z $output ]]
}

# need_build NAME [CONFIGURE_OPTION...]: brings $work/NAME up to date, once a run.
need_build() {
	local name=$1
	shift
	if [[ ! -f $work/$name.status ]]; then
		prepare "building ($name)" build_tree "$work/$name" test-programs \
			--enable-werror "$@"
		echo $? >"$work/$name.status"
	fi
	[[ $(<"$work/$name.status") == 0 ]] && return
	say "the $name build failed, so this stage cannot run"
	return 1
}

need_release_build() {
	need_build release --prefix="$work/prefix"
}

# shellcheck disable=SC2034 # the stages use it
tcp_suite_packages=(jq graphviz iproute2 nftables util-linux)

# tcp_suite BUILD [RUNFABTESTS_OPTION...]: most cases wait more than they work.
tcp_suite() {
	suite "$source_dir/fabtests/runfabtests" --core tcp -j $((2 * job_count)) \
		--build "$work/$1" "${@:2}"
}

# verbs_suite BUILD [RUNFABTESTS_OPTION...]
verbs_suite() {
	local seconds=1200
	! $full || seconds=7200
	suite beside_device "$seconds" "$source_dir/fabtests/runfabtests" --core verbs \
		-j 2 --build "$work/$1" "${@:2}"
}

# c_files PATH...: sources and headers, relative to the top of the tree.
c_files() {
	find "$@" -name '*.[ch]' -not -path '*/.libs/*' -not -path './.git/*' \
		-not -path './build*' -not -name config.h | sort | grep .
}

# Sets c_flags, for the tools that parse C without the Makefile.
set_c_flags() {
	read -ra c_flags < <(pkg-config --cflags libfabric json-c | sed "s/-I/-isystem /g")
	c_flags+=(-D_GNU_SOURCE -DHAVE_CONFIG_H -I"$work/release" -Iinclude
		-Iprov/settle -Ifabtests -Ifabtests/common
		-DSETTLE_{{BIN,PLUGIN,FABRIC_LIB}_DIR,ENGINE_FILE}'="/usr"')
}

# clang_tidy DIRECTORY [OPTION...]
clang_tidy() {
	set_c_flags
	c_files "$1" | grep '\.c$' | xargs -P "$job_count" -I{} \
		clang-tidy --quiet "${@:2}" {} -- -std=c11 -Wall -Wextra \
		-fno-caret-diagnostics "${c_flags[@]}"
}

# close_scenario PLUGIN_DIRECTORY: by name and as a hook, on installed plugins.
close_scenario() {
	tcp_suite release --way both --plugins "$1" functional/close_queues
}
