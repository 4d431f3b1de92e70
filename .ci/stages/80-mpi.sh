# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='Open MPI on verbs; with --full, tcp, four ranks, MPICH, hpcc and mpi4py'
mapfile -t packages < <(verbs_packages)
packages+=(openmpi-bin libopenmpi-dev jq)
! $full || packages+=(hpcc python3-mpi4py nftables iproute2)
mpich_prefix=${MPICH_PREFIX:-$cache_dir/mpich-5.0.2}
mpi_script=$source_dir/.ci/consumers/mpi

will_install_mpich() {
	$full && [[ -z ${MPICH_PREFIX:-} && ! -x $mpich_prefix/bin/mpicc ]] &&
		command -v micromamba >/dev/null
}

announce() {
	announce_guest_image
	! will_install_mpich || say "will install conda-forge's MPICH 5.0.2 in $mpich_prefix"
}

# mpi_suite OPTION...
mpi_suite() {
	local command=(env "MPICH_PREFIX=$mpich_prefix" "$mpi_script" --build "$work/release" "$@")
	prepare "compiling for $*" "${command[@]}" --compile || return
	suite on_verbs 900 "${command[@]}"
	! $full || suite "${command[@]}" --core tcp
}

through_breaks() {
	local command=(env "MPICH_PREFIX=$mpich_prefix" "$source_dir/.ci/consumers/broken-link" "$work/release")
	suite "${command[@]}" tcp "$1"
	suite beside_device 900 "${command[@]}" verbs "$1"
}

mpich_suites() {
	if will_install_mpich; then
		prepare 'installing MPICH' micromamba create -y -p "$mpich_prefix" \
			-c conda-forge mpich=5.0.2 libfabric=2.6.0 || return
	elif [[ -z ${MPICH_PREFIX:-} && ! -x $mpich_prefix/bin/mpicc ]]; then
		skip 'MPICH: set MPICH_PREFIX, or put micromamba on PATH'
		return
	fi
	mpi_suite --mpi mpich --quick
	mpi_suite --mpi mpich --ranks 4 --quick
	through_breaks mpich
}

program_suites() {
	local command=(env "MPI4PY_TESTS=${MPI4PY_TESTS:-}" "$mpi_script-programs" "$work/release")
	local chosen=()
	if [[ -z ${MPI4PY_TESTS:-} ]]; then
		skip 'mpi4py: MPI4PY_TESTS can name the directory "test" of its source'
		chosen=(hpcc)
	fi
	suite "${command[@]}" tcp "${chosen[@]}"
	suite beside_device 3600 "${command[@]}" verbs "${chosen[@]}"
}

run_stage() {
	need_release_build || return
	tcp_suite release --suites "$source_dir/fabtests/suites/mpi"
	if $full; then
		mpi_suite --mpi openmpi
		mpi_suite --mpi openmpi --ranks 4 --quick
		mpich_suites
		program_suites
		through_breaks hpcc
	else
		mpi_suite --mpi openmpi --quick
	fi
}
