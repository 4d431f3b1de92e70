# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='each fault of .ci/mutations still applies; with --full, it must fail a test'
! $full || mapfile -t packages < <(verbs_packages && printf '%s\n' "${tcp_suite_packages[@]}")

# Prints each fault as one line: NAME, FILE, SCRIPT and FILTER.
faults() {
	grep -v '^#\|^$' .ci/mutations | paste -d $'\037' - - - -
}

# parse_fault LINE: sets fault, file, script, filter and core.
parse_fault() {
	IFS=$'\037' read -r fault file script filter <<<"$1"
	file=prov/settle/$file core=tcp
	[[ $filter != 'verbs '* ]] || core=verbs
}

# choose_cases CORE: sets cases to the options of runfabtests.
choose_cases() {
	cases=(--core tcp --timeout 60)
	[[ $1 == tcp ]] || cases=(--core verbs --full --way hook)
}

# Prints each fault that changes nothing, or whose filter matches no case.
stale_faults() {
	local line fault file script filter core cases changed
	local -A names
	for core in tcp verbs; do
		choose_cases "$core"
		names[$core]=$(fabtests/runfabtests --list "${cases[@]}") || return
	done
	while IFS= read -r line; do
		parse_fault "$line"
		changed=$(sed "$script" "$file") && [[ $changed != "$(<"$file")" ]] ||
			echo "$fault: the script does not change $file"
		[[ -n $filter && ${names[$core]} == *"$filter"* ]] ||
			echo "$fault: no case matches \"$filter\""
	done < <(faults)
}

# build_plugins DIR
build_plugins() {
	make -s -j "$job_count" -C "$work/mutant" prov/settle/libsettle-fi.la \
		prov/settle/libsettle_hook-fi.la &&
		mkdir -p "$1" && cp "$work"/mutant/prov/settle/.libs/*.so "$1"
}

prepare_mutant() {
	copy_source "$work/mutant" &&
		(cd "$work/mutant" && ./autogen.sh && ./configure --quiet CFLAGS='-O0 -w') &&
		build_plugins "$work/mutant/sound"
}

# run_cases CORE PLUGINS FILTER...
run_cases() {
	local cases place=()
	choose_cases "$1"
	[[ $1 == tcp ]] || place=(on_verbs 600)
	"${place[@]}" fabtests/runfabtests -j 2 --fail-fast "${cases[@]}" \
		--build "$work/release" --plugins "${@:2}"
}

# A case that fails anyway would seem to catch every fault.
sound_copy_passes() {
	local line fault file script filter core filters=()
	while IFS= read -r line; do
		parse_fault "$line"
		[[ $core != "$1" ]] || filters+=("$filter")
	done < <(faults)
	((${#filters[@]} == 0)) || run_cases "$1" "$work/mutant/sound" "${filters[@]}"
}

# The faults share one tree, so they are built in turn.
build_fault() (
	flock 9 || return
	trap 'cp "$file" "$work/mutant/$file"' EXIT
	sed "$script" "$file" >"$work/mutant/$file" && ! cmp "$file" "$work/mutant/$file" &&
		build_plugins "$plugins"
) 9>"$work/mutant/lock"

is_caught() {
	build_fault || return
	run_cases "$core" "$plugins" "$filter" 2>&1 | tee "$plugins/log"
	grep -q '^FAIL ' "$plugins/log"
}

try_fault() {
	local fault file script filter core plugins=$work/mutant/fault-$BASHPID
	parse_fault "$1"
	long_step "$fault" is_caught && [[ -f $plugins/log ]] &&
		sed -n '/^FAIL/{s//    caught by/p;q}' "$plugins/log"
	rm -rf "$plugins"
}

run_stage() {
	step 'every fault applies, and names a case' prints_nothing stale_faults
	if ! $full; then
		skip 'the faults are put in only with --full'
		return
	fi
	need_release_build && prepare 'building a copy to put faults in' prepare_mutant || return
	long_step 'without a fault, the cases pass on tcp' sound_copy_passes tcp &&
		long_step 'and on verbs' sound_copy_passes verbs || return
	# Most of a failing case is spent waiting for what never comes.
	for_each $((job_count + 1)) try_fault < <(faults)
}
