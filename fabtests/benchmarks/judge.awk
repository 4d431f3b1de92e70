# SPDX-License-Identifier: BSD-2-Clause
# Reads the measured figures, then the limits, and judges each limit.
function judge(name, limit, target,   verdict) {
	verdict = figure[name] <= limit ? "PASS" : "FAIL"
	count[verdict]++
	printf "%s %s: %g %s, at most %g", verdict, name, figure[name], unit[name], limit
	print (target != "" && figure[name] > target ? "; MISSES the target of " target : "")
}

FILENAME != ARGV[2] { names[++total] = $1; figure[$1] = $2 + 0; unit[$1] = $3; next }
/^(#|$)/ { next }
{
	matches = 0
	for (i = 1; i <= total; i++) {
		if (names[i] ~ "^" $1 "$") {
			judge(names[i], $2 + 0, $3)
			matches++
		}
	}
	if (!matches) {
		print "FAIL " $1 ": not measured"
		count["FAIL"]++
	}
}
END {
	printf "%d passed, %d failed, 0 skipped\n", count["PASS"], count["FAIL"]
	exit count["FAIL"] > 0
}
