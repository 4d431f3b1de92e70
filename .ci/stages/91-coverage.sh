# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='with --full: the tcp tests must run 90% of the lines of prov/'
packages=("${tcp_suite_packages[@]}")
least_percent=90

# Prints FILE:LINE COUNT. A header's lines appear once for each user.
line_counts() (
	cd "$work/coverage" &&
		find prov -name '*.gcno' \( -not -name '*_la-*' -o -path '*/.libs/*' \) \
			-exec gcov --json-format --stdout {} + 2>/dev/null |
			jq -r '.files[] | .file as $file | select($file | contains("prov/settle/")) |
				.lines[] | "\($file | sub(".*prov/"; "prov/")):\(.line_number) \(.count)"'
)

judge_coverage() {
	line_counts | awk -v least="$least_percent" -v missed="sort -V >'$work/uncovered'" '
		{ runs[$1] += $2 }
		END {
			for (line in runs) {
				total++
				if (runs[line]) covered++; else print line | missed
			}
			if (!total) exit 1
			printf "%d of %d lines ran: %.1f%%\n", covered, total, 100 * covered / total
			exit 100 * covered < least * total
		}'
}

run_stage() {
	if ! $full; then
		skip 'coverage is measured only with --full'
		return
	fi
	need_build coverage CFLAGS='-O0 --coverage -fprofile-update=atomic' || return
	# Counts do not survive a rebuild, so --resume starts them afresh.
	find "$work/coverage" -name '*.gcda' -delete && rm -f "$results"/*.{log,finished} || return
	# The slow cases repeat these at sizes that the counters cannot afford.
	tcp_suite coverage
	if judge_coverage; then tally 1 0 0; else tally 0 1 0; fi
	say "the lines that did not run are listed in $work/uncovered"
}
