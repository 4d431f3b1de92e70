# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# The sections of contrib/bench: section_NAME runs the one called NAME.

declare -A hook_of=([stock]='' [noop]=noop [settle]=settle)
all_ways=stock,noop,settle
ucx_settings=(UCX_TLS=tcp UCX_NET_DEVICES=lo UCX_LOG_LEVEL=fatal)

start_transfer() {
	start_worker "$1" env "FI_HOOK=${hook_of[$1]}" "$programs/transfer" "${@:2}"
}

# compare_types ARRANGEMENT THREADS [TRANSFER_OPTION...]
compare_types() {
	local type provider
	for type in msg rdm; do
		provider=$(provider_name "$core" "$type")
		compare "${type^^} on $provider, $1, threads: $2" "$all_ways" start_transfer \
			-p "$provider" -e "$type" -s "$address" -I "$2" "${@:3}"
	done
}

# on_one_and_several ARRANGEMENT [TRANSFER_OPTION...]
on_one_and_several() {
	compare_types "$1" 1 "${@:2}"
	((threads == 1)) || compare_types "$1" "$threads" "${@:2}"
}

section_cpu() {
	on_one_and_several 'CPU time of both sides'
}

# with_server COMMAND...: adds the options that name the server.
with_server() {
	local line
	local -x BENCH_APART=1
	exec {listening}< <(exec "$programs/transfer" -s "$address" -E 0)
	server_pid=$!
	read -r -u "$listening" line || true
	[[ $line == listening* ]] || die "no server: $line"
	"$@" -d "$address" -E "${line##* }"
	kill "$server_pid"
	server_pid=''
}

section_loopback() {
	with_server compare_types 'two processes' 1
}

start_rival() {
	local hook='' provider='tcp;ofi_rxm' type=rdm
	[[ $1 != ucx ]] || { start_worker ucx env "${ucx_settings[@]}" "$scratch/ucx" apart && return; }
	[[ $1 != settle* ]] || hook=settle
	[[ $1 != @(msg|*tcp) ]] || provider=tcp
	[[ $1 != msg ]] || type=msg
	start_worker "$1" env "FI_HOOK=$hook" "$programs/transfer" -p "$provider" -e "$type" -s "$address" "${@:2}"
}

section_rivals() {
	local rivals=rxm,msg,settle works=(1x8 64x8 64x4096 16x65536 16x1048576) turn_nanoseconds=8000000
	! fi_info -p tcp -t FI_EP_RDM | grep -x 'provider: tcp' >/dev/null || rivals+=,tcp,settle-tcp
	! have_ucx || rivals+=,ucx
	with_server compare 'Rivals, two processes' "$rivals" start_rival
	works=(1x8)
	others=2000 FI_OFI_RXM_RX_SIZE=4096 with_server compare \
		'Rivals, with 2,000 other receives' "$rivals" start_rival
}

section_scale() {
	local count
	for count in "${peer_counts[@]}"; do
		record_figures "$programs/idle_peers" stock "$count"
		FI_HOOK=settle record_figures "$programs/idle_peers" settle "$count"
	done
	FI_HOOK=settle record_figures "$programs/two_threads" $((rounds * turns))
}

section_client() {
	on_one_and_several "to $client" -d "$client" -E "$port"
}

# compile NAME COMPILER [LIBRARY...]
compile() {
	[[ -x $scratch/$1 ]] ||
		"$2" -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -I"$source_dir/fabtests/benchmarks" \
			-o "$scratch/$1" "$source_dir/contrib/benchmarks/$1.c" "${@:3}" ||
		die "cannot compile the $1 benchmark"
}

start_mpi() {
	start_worker "$1" env "FI_HOOK=${hook_of[$1]}" 'FI_PROVIDER=tcp;ofi_rxm' \
		FI_TCP_IFACE=lo FI_OFI_SETTLE_SUMMARY=1 BENCH_APART=1 \
		mpirun.openmpi -n 2 --allow-run-as-root --oversubscribe --bind-to none \
		--mca plm isolated --mca oob_tcp_if_include lo --mca btl self \
		--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include tcp "$scratch/mpi" "${@:2}"
}

section_mpi() {
	command -v mpicc.openmpi >/dev/null ||
		{ say "SKIP mpi: needs openmpi-bin and libopenmpi-dev" && return; }
	compile mpi mpicc.openmpi
	compare 'Open MPI on tcp;ofi_rxm, two ranks' "$all_ways" start_mpi
	grep -q '^ofi_settle: endpoint=' "$scratch/settle.log" || die "Open MPI did not use the layer"
	# shellcheck disable=SC2034 # compare reads it
	local works=(1x8 1x4096 4x4096 64x8) turn_nanoseconds=100000
	compare 'Open MPI, until sends arrive while their rank computes for 1 ms' stock,settle start_mpi overlap
}

# time_mercury WAY PROTOCOL TOOL SIZE LOOPS [OPTION...]: prints nanoseconds per transfer.
time_mercury() (
	local options=(--comm ofi --protocol "$2" --hostname "$address" --busy)
	export FI_HOOK=${hook_of[$1]}
	cd "$scratch" && rm -f port.cfg || exit
	timeout 120 "$MERCURY_PREFIX/bin/hg_perf_server" "${options[@]}" >server.log 2>&1 &
	until [[ -s port.cfg ]]; do kill -0 $! && sleep 0.02 || exit; done
	timeout 120 "$MERCURY_PREFIX/bin/$3" "${options[@]}" --buf_size_min "$4" --buf_size_max "$4" \
		--loop "$5" "${@:6}" 2>client.log |
		awk -v size="$4" '$1 == size { printf "%d\n", $3 * 1000 }' | grep . && wait $!
)

# Each run is a turn: its tools take none.
section_mercury() {
	local work title round way time window
	[[ -x ${MERCURY_PREFIX:-}/bin/hg_rate ]] || { say "SKIP mercury: needs MERCURY_PREFIX" && return; }
	for work in 'hg_rate 8 3000' 'hg_rate 8 200 --handle 64' 'hg_bw_write 1048576 10 --buf_count 16'; do
		title="Mercury on tcp;ofi_rxm: $work"
		say "$title"
		record ways "$title" stock,settle
		read -ra work <<<"$work"
		window=${work[4]:-1}
		for ((round = 0; round < rounds; round++)); do
			for way in stock settle; do
				time=$(time_mercury "$way" 'tcp;ofi_rxm' "${work[@]}") ||
					die "$title: $(tail -n 3 "$scratch"/{server,client}.log)"
				record turn "$title" "$window" "${work[1]}" "$way" "$round" 0 1 $((time * window))
			done
		done
	done
}

have_ucx() {
	[[ -n $ucx ]] || pkg-config --exists ucx || { say "SKIP UCX: needs libucx-dev, or --ucx" && return 1; }
	compile ucx "${CC:-cc}" ${ucx:+"-isystem$ucx/include" "-L$ucx/lib" "-Wl,-rpath,$ucx/lib"} -lucp -lucs
}

start_ucx() {
	start_worker "$1" env "${ucx_settings[@]}" "$scratch/ucx" "$1"
}

section_ucx() {
	have_ucx || return 0
	compare 'UCX on tcp, CPU time of both sides' plain,peer start_ucx
}

# time_loss WAY TRIALS COMMAND...
time_loss() {
	local trial output
	say "time to know: $1"
	for ((trial = 0; trial < $2; trial++)); do
		output=$("${@:3}") || die "time to know, $1: $output"
		[[ $output =~ completed\ ([0-9]+)\ ([0-9]+)\ ([0-9]+) ]] || die "time to know, $1: $output"
		record know "$1" "${BASH_REMATCH[@]:1}"
	done
}

section_know() {
	local command=("$programs/time_to_know" -p "$core;ofi_rxm" -s "$address" -I "$patience_ms")
	time_loss stock 1 "${command[@]}"
	time_loss settle "$rounds" env FI_HOOK=settle "${command[@]}"
	[[ $core == tcp && " ${sections[*]} " == *' ucx '* ]] && have_ucx || return 0
	time_loss ucx "$rounds" env "${ucx_settings[@]}" "$scratch/ucx" know "$patience_ms"
}

start_with_resume() {
	start_worker "$1" env FI_HOOK=settle "FI_OFI_SETTLE_RESUME=$1" "$programs/transfer" "${@:2}"
}

section_resume() {
	local provider times time providers=("$core;ofi_rxm")
	[[ $core == verbs ]] || providers+=(tcp)
	for provider in "${providers[@]}"; do
		compare "What resuming costs on $provider, CPU time of both sides" off,on \
			start_with_resume -p "$provider" -s "$address"
		times=$(FI_HOOK=settle "$programs/time_to_resume" -p "$provider" -s "$address" \
			-I $((rounds * turns))) || die "time to resume: $times"
		for time in $times; do record resume "$provider" "$time"; done
	done
}

# record_figures COMMAND...: one that prints "name value unit" lines.
record_figures() {
	local figure
	say "running ${1##*/}"
	"$@" >"$scratch/figures" || die "${1##*/} failed: $(tail -n 3 "$scratch/figures")"
	while read -ra figure; do
		record figure "${figure[@]:0:2}" "${figure[*]:2}"
	done <"$scratch/figures"
}

section_null() {
	record_figures "$built/fabtests/benchmarks/null_cost" "$most_pending"
}

section_instructions() {
	local parts=(rxm floor)
	command -v valgrind >/dev/null || { say "SKIP instructions: needs valgrind" && return; }
	$quick || parts=()
	record_figures "$source_dir/contrib/bench-instructions" "$built" "${parts[@]}"
}
