# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='Spin on the wake and session protocols, sound and with faults put in'
packages=(spin)
models=$source_dir/fabtests/unit

# search MODEL NAME [SPIN_OPTION...]: the result is $work/model/MODEL/NAME/log.
search() (
	mkdir -p "$work/model/$1/$2" && cd "$work/model/$1/$2" &&
		cp "$models/$1.pml" . && spin "${@:3}" -a "$1.pml" &&
		gcc -w -DSAFETY -DMEMLIM=2000 "${pan_options[@]}" -o pan pan.c &&
		./pan -n -w22 >log && cat log
)

# is_sound MODEL NAME [SPIN_OPTION...]
is_sound() {
	local log=$work/model/$1/$2/log pan_options=(-O1)
	search "$@" && grep -q 'errors: 0$' "$log" &&
		! grep -qi 'not completed\|too small' "$log"
}

# is_caught MODEL FAULT SYMPTOM: compiling takes longer than the search.
is_caught() {
	local pan_options=(-O0)
	search "$1" "$2" -DFAULT="$2" &&
		grep -q "^pan:1: $3" "$work/model/$1/$2/log"
}

# A model lists its faults as: #define NAME NUMBER /* SYMPTOM[, full] */
faults() {
	local model
	for model; do
		sed -n "s|^#define \([A-Z_]*\) [0-9]* /\* \(.*\) \*/\$|$model \1 \2|p" \
			"$models/$model.pml"
	done
}

# And its configurations as: #define NAME SETTINGS /* case[, full] */
cases() {
	sed -n 's|^#define \([A-Z_]*\) .* /\* case\(.*\) \*/$|\1\2|p' "$models/$1.pml"
}

wanted() {
	if $full; then sed 's/, full$//'; else grep -v ', full$'; fi
}

# reaches_all MODEL: some case has printed each reached(NAME) of the model.
reaches_all() {
	local name logs=()
	for name in $(cases "$1" | wanted); do
		logs+=("$work/model/$1/$name/log")
	done
	! grep -v '^#' "$models/$1.pml" | grep -o 'reached([a-z_]*)' |
		tr '(' ' ' | tr -d ')' | grep -vxFf <(cat "${logs[@]}" </dev/null)
}

# No long_step, since reaches_all needs the log.
check_case() {
	step "resume: $1 is sound" is_sound resume "$1" -DCASE="$1"
}

find_fault() {
	local model fault symptom
	read -r model fault symptom <<<"$1"
	long_step "$model: $fault is found" is_caught "$model" "$fault" "$symptom"
}

run_stage() {
	local options=()
	! $full || options=(-DALIKE)
	long_step 'wake is sound' is_sound wake sound "${options[@]}"
	# One at a time, since the largest takes a gigabyte.
	for_each 1 check_case < <(cases resume | wanted)
	step 'resume reaches every marked state' reaches_all resume
	for_each "$job_count" find_fault < <(faults wake resume | wanted)
}
