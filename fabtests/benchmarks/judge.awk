# SPDX-License-Identifier: BSD-2-Clause
# Reads the measured figures, then the limits, and judges each limit. Every
# pattern must match a figure, and every figure a pattern; "-" is no limit.
function fail(name, reason) {
	print "FAIL " name ": " reason
	count["FAIL"]++
}

function is_number(text) { return text ~ /^-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?$/ }

function judge(name, limit, target,   value, verdict) {
	value = figure[name] + 0
	verdict = value <= limit ? "PASS" : "FAIL"
	count[verdict]++
	printf "%s %s: %g %s, at most %g", verdict, name, value, unit[name], limit
	print (target != "" && value > target ? "; MISSES the target of " target : "")
}

FILENAME != ARGV[2] {
	names[++total] = $1
	figure[$1] = $2
	unit[$1] = $3
	if (!is_number($2))
		fail($1, "\"" $2 "\" is not a number")
	next
}
/^(#|$)/ { next }
$2 != "-" && !is_number($2) { fail($1, "its limit is not a number"); next }
{
	matches = 0
	for (i = 1; i <= total; i++) {
		if (names[i] !~ "^(" $1 ")$")
			continue
		listed[names[i]] = ++matches
		if ($2 != "-")
			judge(names[i], $2 + 0, $3)
	}
	if (!matches)
		fail($1, "not measured")
}
END {
	for (i = 1; i <= total; i++)
		if (!(names[i] in listed))
			fail(names[i], figure[names[i]] " " unit[names[i]] ", and no limit")
	printf "%d passed, %d failed, 0 skipped\n", count["PASS"], count["FAIL"]
	exit count["FAIL"] > 0
}
