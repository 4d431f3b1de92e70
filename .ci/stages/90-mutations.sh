# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='with --full: each fault of .ci/mutations must fail a test'
! $full || mapfile -t packages < <(verbs_packages)

build_mutant() {
	make -s -j "$job_count" -C "$work/mutant" prov/settle/libsettle-fi.la \
		prov/settle/libsettle_hook-fi.la
}

prepare_mutant() {
	copy_source "$work/mutant" &&
		(cd "$work/mutant" && ./autogen.sh && ./configure --quiet CFLAGS='-O0 -w') &&
		build_mutant
}

# test_fails FILTER
test_fails() {
	local command=(fabtests/runfabtests -j 2 --build "$work/release"
		--plugins "$work/mutant/prov/settle/.libs" "$1")
	if [[ $1 == 'verbs '* ]]; then
		on_verbs 600 "${command[@]}" --core verbs --full --way hook
	else
		"${command[@]}" --core tcp --timeout 60
	fi >"$work/mutant.log" 2>&1
	grep '^FAIL ' "$work/mutant.log" >"$work/caught"
}

# is_caught FILE SCRIPT FILTER
is_caught() {
	sed "$2" "$1" >"$work/mutant/$1" || return
	if cmp -s "$1" "$work/mutant/$1"; then
		echo "the script no longer changes $1"
		return 1
	fi
	build_mutant || return
	test_fails "$3" || { cat "$work/mutant.log" && return 1; }
}

run_stage() {
	local fault file script filter
	if ! $full; then
		skip 'mutations run only with --full'
		return
	fi
	need_release_build && step 'building a copy to put faults in' prepare_mutant || return
	while read -r fault && read -r file && read -r script && read -r filter; do
		file=prov/settle/$file
		step "$fault" is_caught "$file" "$script" "$filter" </dev/null &&
			sed -n '1s/^FAIL/    caught by/p' "$work/caught"
		cp "$file" "$work/mutant/$file"
	done < <(grep -v '^#\|^$' .ci/mutations)
}
