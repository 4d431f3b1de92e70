# SPDX-License-Identifier: BSD-2-Clause
# Turns one callgrind dump into "name value unit" lines, per operation.
# The layer's share is its own code and all that it calls, except the provider
# beneath it: libfabric, or the test program's null provider.
function is_layer(object) { return object ~ /libofi_settle/ }
function is_beneath(object) { return object ~ /libfabric\.so|fabtests\/benchmarks\// }
function report(suffix, count, unit) {
	printf "%s%s %.6g %s\n", name, suffix, count / operations, unit
}

/^ob=/ { object = substr($0, 4) }
/^fn=/ { caller = substr($0, 4) }
/^cob=/ { callee_object = substr($0, 5) }
/^cfn=/ { callee = substr($0, 5) }
/^calls=/ {
	calls = substr($1, 7)
	getline
	# Soft-RoCE's doorbell is a write. verbs rings it for each work request.
	if (object ~ /librxe/ && callee ~ /(^|_)write$/)
		doorbells += calls
	if (object ~ /libfabric/ && callee ~ /^ibv_reg_mr/)
		registrations += calls
	if (is_layer(object) && callee_object != "" && !is_layer(callee_object) &&
	    (!is_beneath(callee_object) || callee == "clock_gettime")) {
		spent[callee] += $2
		system_calls += $3
		if (callee ~ /alloc|memalign|mmap|strn?dup/)
			allocations += calls
		if (callee == "clock_gettime")
			clock_reads += calls
	}
	callee_object = ""
	next
}
/^[0-9]/ {
	total += $2
	all_system_calls += $3
	if (is_layer(object)) {
		spent[caller] += $2
		system_calls += $3
	}
}

END {
	report(".total", total, "instructions")
	if (name ~ /^verbs/) {
		report(".doorbells", doorbells, "calls")
		report(".registrations", registrations, "calls")
		report(".all_system_calls", all_system_calls, "calls")
		exit
	}
	for (place in spent)
		layer += spent[place]
	if (!layer)
		exit
	report("", layer, "instructions")
	report(".allocations", allocations, "calls")
	report(".system_calls", system_calls, "calls")
	report(".clock_reads", clock_reads, "calls")
	for (place in spent)
		if (profile && spent[place] >= layer / 500)
			report(".in." place, spent[place], "instructions")
}
