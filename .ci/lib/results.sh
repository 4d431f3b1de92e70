# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# Counts the results of a stage, and keeps them for contrib/check --resume.
#
# Each stage has a directory, $results:
#   tally          this attempt, as lines of PASSED FAILED SKIPPED STATE ORIGIN
#   finished       the tally of an attempt that left nothing to repeat
#   KEY.finished   the same for one long step or suite
#   KEY.log        a suite's output, with a line "state STATE" before each attempt
#
# STATE names the source that gave the result. ORIGIN is "new" or "kept".

# Prints a checksum of the files that can change a result.
source_state() (
	cd "$source_dir" &&
		find .ci .clang-* contrib fabtests include man prov ./*.{ac,am,md,sh} -type f \
			-not -name '*.o' -not -name '*.l[oa]' -not -name '*.pyc' \
			-not -path '*/.libs/*' -not -path '*/.deps/*' -print0 2>/dev/null |
		LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c 1-8
)

# tally PASSED FAILED SKIPPED
tally() {
	echo "$1 $2 $3 $state new" >>"$results/tally"
}

# totals TALLY...
totals() {
	awk '{ p += $1; f += $2; s += $3 }
	     END { printf "%d passed, %d failed, %d skipped\n", p, f, s }' "$@"
}

has_failures() {
	[[ $(totals "$@") != *' 0 failed'* ]]
}

# record_of WORD...: where the result of this step or command is kept.
record_of() {
	echo "$results/$(sha256sum <<<"$*" | cut -c 1-16)"
}

# reuse FINISHED LABEL: counts a kept result; fails if there is none.
reuse() {
	[[ -s $1 ]] || return
	sed 's/ new$/ kept/' "$1" >>"$results/tally"
	echo "KEPT $2: $(totals "$1")"
}

# keep TALLY FINISHED: an interruption must not leave half of it.
keep() {
	cp "$1" "$2.part" && mv "$2.part" "$2"
}

# passed_cases LOG: prints STATE NAME for each case that an attempt has passed.
passed_cases() {
	awk '/^state / { state = $2 }
	     sub(/^PASS /, "") && sub(/ \([0-9]+ s\)$/, "") { print state, $0 }' "$1"
}

# suite_tally LOG STATUS: prints the tally of the last attempt. One that passed
# no case fails, as does one that ended without its counts.
suite_tally() {
	awk -v status="$2" '
	/^state / { state = $2; kept = 0 }
	{ last = $0 }
	sub(/^KEPT /, "") { kept_from[++kept] = passed_in[$0]; next }
	sub(/^PASS /, "") && sub(/ \([0-9]+ s\)$/, "") { passed_in[$0] = state }
	END {
		if (last !~ /^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$/) {
			print 0, 1, 0, state, "new"
			exit
		}
		split(last, count, /[a-z, ]+/)
		if (!count[2] && (status || !count[1]))
			count[2] = 1
		for (i = 1; i <= kept; i++)
			print 1, 0, 0, kept_from[i], "kept"
		print count[1] - kept, count[2], count[3], state, "new"
	}' "$1"
}

# describe_kept TALLY
describe_kept() {
	awk -v now="$(source_state)" '
	$5 == "kept" { kept += $1 }
	$4 != now { stale += $1 }
	END {
		if (kept)
			printf "%d of the passes are kept from an earlier run.\n", kept
		if (stale)
			printf "%d of the passes come from a DIFFERENT SOURCE STATE than the " \
				"present one. Run without --resume to repeat them.\n", stale
	}' "$1"
}
