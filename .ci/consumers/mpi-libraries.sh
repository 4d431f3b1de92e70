# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2034,SC2154
# The MPI libraries as a site has them: nothing here chooses a transport. They
# are openmpi (the system's), openmpi5 in $OPENMPI5_PREFIX and mpich in
# $MPICH_PREFIX. Needs common.sh and mpi-launchers.sh.

# leave_loopback CORE LIBRARY ARGUMENT...: Open MPI 5 will not use tcp there, so
# this starts the script anew in a network namespace that has another interface.
leave_loopback() {
	[[ $1 == tcp && $2 == @(openmpi5|ulfm) ]] || return 0
	[[ -n ${OWN_NAMESPACE:-} ]] || OWN_NAMESPACE=1 exec unshare --map-root-user --net "$0" "${@:3}"
	PATH+=:/usr/sbin
	ip link set lo up && ip link add fabric up type veth peer name idle && ip link set idle up &&
		ip address add 198.51.100.1/24 dev fabric || exit
	launch_settings+=(FI_TCP_IFACE=fabric)
}

# use_library BUILD LIBRARY PROGRAM...: sets build, library, tool, mpirun and
# survive, which goes before a rank's command so that the others outlive it.
# Compiles each of mpi-faults/ as $build/PROGRAM-$library, if it may write there.
use_library() {
	local compiler program
	[[ -x $1/prov/settle/tool/fi_settle ]] || die "\"$1\" is not a build tree; see --help"
	build=$(realpath "$1") library=$2
	tool=$build/prov/settle/tool/fi_settle
	mpirun=(--allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1)
	case $library in
	openmpi)
		compiler=(mpicc.openmpi) survive=(--enable-recovery)
		mpirun=(mpirun.openmpi "${mpirun[@]}" --mca oob_tcp_if_include lo
			--mca btl_tcp_if_include lo --mca plm_rsh_agent false)
		;;
	openmpi5)
		compiler=("${OPENMPI5_PREFIX:?}/bin/mpicc" "-Wl,-rpath,$OPENMPI5_PREFIX/lib")
		survive=(--runtime-options recoverable)
		mpirun=("$OPENMPI5_PREFIX/bin/mpirun" "${mpirun[@]}" --prtemca plm_ssh_agent false)
		;;
	mpich)
		compiler=("${MPICH_PREFIX:?}/bin/mpicc" "-Wl,-rpath,$MPICH_PREFIX/lib")
		# Even then it signals the others, and kills them if it sees a kill.
		survive=(-disable-auto-cleanup sh -c 'trap "" USR1; "$@"; :' rank)
		mpirun=("$MPICH_PREFIX/bin/mpiexec" -launcher fork -hosts 127.0.0.1 -iface lo)
		;;
	*) die "\"$library\" is not openmpi, openmpi5 or mpich" ;;
	esac
	unset FI_HOOK FI_PROVIDER FI_PROVIDER_PATH "${!FI_OFI_SETTLE_@}"
	export "${launch_settings[@]}" FI_SOCKETS_IFACE=lo UCX_NET_DEVICES=lo \
		MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=64
	for program in "${@:3}"; do
		[[ ! -w $build ]] || MPICH_CC=${CC:-cc} OMPI_CC=${CC:-cc} "${compiler[@]}" -std=c11 \
			-D_GNU_SOURCE -O2 -Wall -Wextra -Werror -o "$build/$program-$library" \
			"$source_dir/.ci/consumers/mpi-faults/$program.c" || exit
	done
	passed=0 failed=0
	scratch=$(mktemp -d) || exit
	trap 'rm -rf "$scratch"' EXIT
	ulimit -c 0
}

# verdict LABEL COMMAND...: one counted check. A failure shows $output.
verdict() {
	if "${@:2}"; then
		echo "PASS $library: $1"
		passed=$((passed + 1))
	else
		printf '%s\n' "FAIL $library: $1" "$(tail -n 30 <<<"${output:-}" | sed 's/^/    /')"
		failed=$((failed + 1))
	fi
}

# printed COUNT PATTERN: so many lines of $output match.
printed() {
	(($(grep -cE -- "$2" <<<"$output") == $1))
}

conclude() {
	echo "$passed passed, $failed failed, 0 skipped"
	((passed && !failed))
}
