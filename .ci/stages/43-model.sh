# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='Spin on the close, read and wake protocol, sound and with faults put in'
packages=(spin)
model=$source_dir/fabtests/unit/wake.pml

# search NAME [SPIN_OPTION...]: leaves the result in $work/model/NAME/log.
search() (
	mkdir -p "$work/model/$1" && cd "$work/model/$1" && cp "$model" . &&
		spin "${@:2}" -a "${model##*/}" && gcc -w -DSAFETY -o pan pan.c &&
		./pan -n -w22 >log
)

is_sound() {
	local log=$work/model/sound/log
	search sound "$@" && cat "$log" && grep -q 'errors: 0$' "$log" &&
		! grep -qi 'not completed\|too small' "$log"
}

# is_caught FAULT SYMPTOM
is_caught() {
	search "$1" -DFAULT="$1" && cat "$work/model/$1/log" &&
		grep -q "^pan:1: $2" "$work/model/$1/log"
}

# The model lists its faults as: #define NAME NUMBER /* SYMPTOM[, full] */
faults() {
	sed -n 's|^#define \([A-Z_]*\) [0-9]* /\* \(.*\) \*/$|\1 \2|p' "$model"
}

find_fault() {
	local fault=${1%% *} symptom=${1#* }
	long_step "$fault is found" is_caught "$fault" "${symptom%, full}"
}

run_stage() {
	local options=() left_out=', full$'
	! $full || options=(-DALIKE) left_out='^$'
	long_step 'the protocol' is_sound "${options[@]}"
	for_each "$job_count" find_fault < <(faults | grep -v "$left_out")
}
