# SPDX-License-Identifier: BSD-2-Clause
# Reads lackey's trace of fabtests/benchmarks/sharing. For each later turn, counts the
# cache lines that both it and the first turn touched, and either one wrote.
$1 == "turn" { turn = $2 == "over" ? "" : $2; if (turn) shared[turn] = 0 }
turn && /^ [LSM] / {
	digits = index($2, ",") - 1
	quarter = int((index("0123456789abcdef", substr($2, digits - 1, 1)) - 1) / 4)
	line = substr($2, 1, digits - 2) ":" quarter
	if (turn == "first") {
		written[line] += $1 != "L"
	} else if (line in written && (written[line] || $1 != "L") && !seen[turn, line]++) {
		shared[turn]++
	}
}
END {
	if (!shared["same_queue"] || !("own_queue" in shared)) {
		print "the trace does not show even a shared queue" >"/dev/stderr"
		exit 1
	}
	print "threads.own_queue.shared", shared["own_queue"], "lines"
	print "threads.same_queue.shared", shared["same_queue"], "lines"
}
