# SPDX-License-Identifier: BSD-2-Clause
# Turns the samples of contrib/bench into tables, and into JSON in the file that
# $BENCH_JSON names. A sample is one of these lines, with tabs between fields:
#   about  NAME VALUE
#   ways   TITLE BASELINE,WAY...
#   turn   TITLE WINDOW SIZE WAY ROUND TURN ITERATIONS NANOSECONDS
#   know   WAY COMPLETED NANOSECONDS NANOSECONDS_OF_DYING
#   resume PROVIDER NANOSECONDS
#   figure NAME VALUE UNIT

BEGIN { FS = "\t"; sends = 16 }

$1 == "about" { add("about", quote($2) ": " quote($3)); print $2 ": " $3 }
$1 == "ways" { ways_of[$2] = $3 }
$1 == "figure" { figures[++figure_count] = $0 }

$1 == "turn" {
	test = $2 FS $3 FS $4
	if (!(test in known))
		tests[++test_count] = test
	known[test] = 1
	time[test, $5, $6, $7] = $9 / $8
	rounds = $6 + 1
	turns_of[test] = $7 + 1
}

$1 == "know" {
	if (!($2 in trials))
		knowers[++knower_count] = $2
	waited[$2, ++trials[$2]] = $4 / 1e6
	dying[$2, trials[$2]] = $5 / 1e6
	if (trials[$2] == 1 || $3 < fewest[$2])
		fewest[$2] = $3
}

$1 == "resume" {
	if (!($2 in resets))
		resumers[++resumer_count] = $2
	resumed[$2, ++resets[$2]] = $3 / 1e6
}

function quote(text) {
	gsub(/["\\]/, "", text)
	return "\"" text "\""
}

function add(list, item,    separator) {
	separator = json[list] == "" ? "" : ","
	json[list] = json[list] separator "\n    " item
}

# Leaves values[1..count] sorted.
function median(values, count,    i, j, value) {
	for (i = 2; i <= count; i++) {
		value = values[i]
		for (j = i; j > 1 && values[j - 1] > value; j--)
			values[j] = values[j - 1]
		values[j] = value
	}
	return (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
}

# Fills medians with each round's median time, relative to that of base if given.
function over_rounds(test, way, base, medians,    round, turn, turns, values) {
	turns = turns_of[test]
	for (round = 0; round < rounds; round++) {
		for (turn = 0; turn < turns; turn++)
			values[turn + 1] = time[test, way, round, turn] / \
				(base == "" ? 1 : time[test, base, round, turn])
		medians[round + 1] = median(values, turns)
	}
	return median(medians, rounds)
}

function set(new_metric, new_value, new_unit) {
	metric = new_metric
	amount = new_value
	unit = new_unit
}

function express(window, size, nanoseconds) {
	if (window == 1)
		set("latency", nanoseconds / 2e3, "us")
	else if (size <= 4096)
		set("rate", window * 1e6 / nanoseconds, "kmsg/s")
	else
		set("bandwidth", window * size * 1e3 / nanoseconds, "MB/s")
}

function print_heading(title, ways, count,    i) {
	printf "\n%s\n%-10s %13s %17s", title, "", "bytes", ways[1]
	for (i = 2; i <= count; i++)
		printf "   %-21s", ways[i] " / " ways[1]
	print ""
}

# The spread is the 95% confidence interval of the median round, by order
# statistics. Below nine rounds, that is the whole range.
function ratio(test, way, base,    medians, middle, rank, low, high) {
	middle = over_rounds(test, way, base, medians)
	rank = rounds < 9 ? 1 : int((rounds + 1) / 2 - 0.98 * sqrt(rounds))
	low = medians[rank]
	high = medians[rounds + 1 - rank]
	printf "   %.3f (%.3f-%.3f)%s ", middle, low, high, (high - low > 0.04 ? "~" : " ")
	return sprintf("%s: {\"median\": %.4f, \"low\": %.4f, \"high\": %.4f}",
		quote(way), middle, low, high)
}

function report_test(test,    part, ways, count, medians, ratios, i) {
	split(test, part, FS)
	count = split(ways_of[part[1]], ways, ",")
	if (part[1] != last_title)
		print_heading(last_title = part[1], ways, count)
	express(part[2] + 0, part[3] + 0, over_rounds(test, ways[1], "", medians))
	printf "%-10s %13s %10.2f %-6s", metric, (part[2] > 1 ? part[2] " x " : "") part[3], amount, unit
	for (i = 2; i <= count; i++)
		ratios = ratios (i > 2 ? ", " : "") ratio(test, ways[i], ways[1])
	print ""
	add("comparisons", sprintf("{\"title\": %s, \"metric\": %s, \"window\": %d, \"bytes\": %d, " \
		"\"baseline\": {\"way\": %s, \"value\": %.6g, \"unit\": %s}, \"ratios\": {%s}}",
		quote(part[1]), quote(metric), part[2], part[3], quote(ways[1]), amount, quote(unit), ratios))
}

function report_knower(way,    count, values, after, middle, i) {
	count = trials[way]
	for (i = 1; i <= count; i++) {
		values[i] = waited[way, i]
		after[i] = waited[way, i] - dying[way, i]
	}
	middle = median(values, count)
	printf "%-8s %2d of %d completed; %s %.1f ms (%.1f-%.1f, n=%d), %.1f ms after its exit\n",
		way, fewest[way], sends, (fewest[way] < sends ? "gave up at" : "took"),
		middle, values[1], values[count], count, median(after, count)
	add("time_to_know", sprintf("{\"way\": %s, \"sends\": %d, \"completed\": %d, " \
		"\"trials\": %d, \"after_exit_ms\": %.3f, " \
		"\"waited_ms\": {\"median\": %.3f, \"low\": %.3f, \"high\": %.3f}}",
		quote(way), sends, fewest[way], count, median(after, count), middle, values[1], values[count]))
}

function report_resumer(provider,    count, values, middle, i) {
	count = resets[provider]
	for (i = 1; i <= count; i++)
		values[i] = resumed[provider, i]
	middle = median(values, count)
	printf "%-14s %.2f ms (%.2f-%.2f, n=%d)\n", provider, middle, values[1], values[count], count
	add("time_to_resume", sprintf("{\"provider\": %s, \"trials\": %d, " \
		"\"waited_ms\": {\"median\": %.3f, \"low\": %.3f, \"high\": %.3f}}",
		quote(provider), count, middle, values[1], values[count]))
}

function report_figure(line,    part) {
	split(line, part, FS)
	printf "%-44s %10s %s\n", part[2], part[3], part[4]
	add("figures", sprintf("{\"name\": %s, \"value\": %.10g, \"unit\": %s}",
		quote(part[2]), part[3], quote(part[4])))
}

END {
	if (test_count) {
		print "\nRatios are of time, so 1.020 is 2% slower: the median round (its spread)."
		print "~ marks a spread wider than 2% either way. It takes six rounds to trust a spread."
	}
	for (n = 1; n <= test_count; n++)
		report_test(tests[n])
	if (knower_count)
		print "\nTime to know: from killing a peer until the sends pending to it have completed"
	for (n = 1; n <= knower_count; n++)
		report_knower(knowers[n])
	if (resumer_count)
		print "\nTime to resume: from a reset until the next round trip has completed"
	for (n = 1; n <= resumer_count; n++)
		report_resumer(resumers[n])
	if (figure_count)
		print "\nOther figures"
	for (n = 1; n <= figure_count; n++)
		report_figure(figures[n])
	if (ENVIRON["BENCH_JSON"] != "")
		printf "{\n  \"about\": {%s\n  },\n  \"comparisons\": [%s\n  ],\n" \
			"  \"time_to_know\": [%s\n  ],\n  \"time_to_resume\": [%s\n  ],\n" \
			"  \"figures\": [%s\n  ]\n}\n", json["about"], json["comparisons"],
			json["time_to_know"], json["time_to_resume"], json["figures"] >ENVIRON["BENCH_JSON"]
}
