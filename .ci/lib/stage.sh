# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# What the stages in .ci/stages call. Needs common.sh and build.sh.

# tally PASSED FAILED SKIPPED
tally() {
	echo "$1 $2 $3" >>"$work/tally"
}

# step LABEL COMMAND...: one counted check.
step() {
	if with_progress "$@"; then
		tally 1 0 0
	else
		tally 0 1 0
		return 1
	fi
}

# skip REASON
skip() {
	echo "SKIP $*"
	tally 0 0 1
}

# suite COMMAND...: counts each case of a command whose output ends as
# runfabtests' does.
suite() {
	local status=0 passed=0 failed=0 skipped=0
	"$@" | tee "$work/suite.log" || status=$?
	read -r passed _ failed _ skipped _ < <(tail -n 1 "$work/suite.log" |
		grep -Ex '[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped' || echo 0 - 1 - 0)
	((status == 0 || failed)) || failed=1
	tally "$passed" "$failed" "$skipped"
}

# need_build NAME [CONFIGURE_OPTION...]: builds $work/NAME, once per run.
need_build() {
	local name=$1
	shift
	if [[ ! -f $work/$name.status ]]; then
		step "building ($name)" build_tree "$work/$name" test-programs \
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

# tcp_suite BUILD [RUNFABTESTS_OPTION...]: most cases wait more than they work.
tcp_suite() {
	suite "$source_dir/fabtests/runfabtests" --core tcp -j $((2 * job_count)) \
		--build "$work/$1" "${@:2}"
}

# verbs_suite BUILD [RUNFABTESTS_OPTION...]
verbs_suite() {
	local seconds=900
	! $full || seconds=3600
	suite on_verbs "$seconds" "$source_dir/fabtests/runfabtests" --core verbs \
		-j 2 --build "$work/$1" "${@:2}"
}

# c_files PATH...: sources and headers, relative to the top of the tree.
c_files() {
	find "$@" -name '*.[ch]' -not -path '*/.libs/*' -not -path './.git/*' -not -path './build*' \
		-not -name config.h | sort
}

# Sets c_flags, for the tools that parse C without the Makefile.
set_c_flags() {
	read -ra c_flags < <(pkg-config --cflags libfabric)
	c_flags+=(-D_GNU_SOURCE -DHAVE_CONFIG_H -I"$work/release" -Iinclude
		-Iprov/settle -Ifabtests -Ifabtests/common
		-DSETTLE_{BIN,PLUGIN,FABRIC_LIB}_DIR='"/usr"')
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
	tcp_suite release --plugins "$1" functional/close_queues
}
