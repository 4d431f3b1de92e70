# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# Runs one program for each way, and gives them short turns in rotation, so that
# a change in the machine's load meets them all. The programs' side of this is
# in fabtests/benchmarks/turn.h.

declare -A requests=() answers=() workers=()

# start_worker WAY COMMAND...
start_worker() {
	local way=$1 fd
	rm -f "$scratch/$way".{in,out}
	mkfifo "$scratch/$way".{in,out}
	(
		# A copy of another worker's input would keep that from ending.
		for fd in "${requests[@]}"; do exec {fd}>&-; done
		exec "${@:2}"
	) <"$scratch/$way.in" >"$scratch/$way.out" 2>"$scratch/$way.log" &
	workers[$way]=$!
	exec {fd}>"$scratch/$way.in"
	requests[$way]=$fd
	exec {fd}<"$scratch/$way.out"
	answers[$way]=$fd
}

worker_failed() {
	echo >&2
	tail -n 20 "$scratch/$1.log" >&2
	die "$1: $2"
}

stop_workers() {
	local way fd
	for fd in "${requests[@]}"; do exec {fd}>&-; done
	for way in "${!workers[@]}"; do
		wait "${workers[$way]}" || worker_failed "$way" "exit status $?"
	done
	for fd in "${answers[@]}"; do exec {fd}<&-; done
	requests=() answers=() workers=()
}

# give_turn WAY WINDOW SIZE OTHERS ITERATIONS: sets nanoseconds.
give_turn() {
	# A worker that has failed has left its reason to be read.
	echo "${*:2}" 2>/dev/null 1>&"${requests[$1]}" || true
	read -r -t 120 -u "${answers[$1]}" nanoseconds || true
	[[ $nanoseconds =~ ^[1-9][0-9]*$ ]] || worker_failed "$1" "${nanoseconds:-no answer}"
}

# warm_up WINDOW SIZE: sets iterations to what fills a turn.
warm_up() {
	local way slowest=0 few=$(($2 > 4096 ? 1 : 8))
	for way in "${ways[@]}"; do
		give_turn "$way" "$1" "$2" "${others:-0}" "$few"
		give_turn "$way" "$1" "$2" "${others:-0}" "$few"
		((nanoseconds < slowest)) || slowest=$nanoseconds
	done
	iterations=$((few * turn_nanoseconds / slowest + 1))
}

# measure TITLE ROUND WINDOW SIZE
measure() {
	local turn place way iterations nanoseconds
	warm_up "$3" "$4"
	for ((turn = 0; turn < turns; turn++)); do
		for place in "${!ways[@]}"; do
			way=${ways[(place + turn + $2) % ${#ways[@]}]}
			give_turn "$way" "$3" "$4" "${others:-0}" "$iterations"
			record turn "$1" "$3" "$4" "$way" "$2" "$turn" "$iterations" "$nanoseconds"
		done
	done
}

# compare TITLE WAY,... STARTER [ARG...]: the first way is the baseline.
# The array "works" has each test as WINDOWxSIZE, and "others" may be set.
# "STARTER WAY ARG..." calls start_worker. Each round has new processes, because
# where a process lies in memory changes its speed for as long as it lives.
compare() {
	local round way ways work
	IFS=, read -ra ways <<<"$2"
	printf 'bench: %s ' "$1" >&2
	record ways "$1" "$2"
	for ((round = 0; round < rounds; round++)); do
		for way in "${!ways[@]}"; do
			"$3" "${ways[(way + round) % ${#ways[@]}]}" "${@:4}"
		done
		for work in "${works[@]}"; do
			measure "$1" "$round" "${work%x*}" "${work#*x}"
		done
		stop_workers
		printf . >&2
	done
	echo " done (at $SECONDS s)" >&2
}
