# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='Open MPI; with --full, Open MPI 5, MPICH, killed ranks, hpcc and mpi4py'
mapfile -t packages < <(verbs_packages)
packages+=(openmpi-bin libopenmpi-dev jq)
! $full || packages+=(hpcc python3-mpi4py nftables iproute2 openssh-server pdsh)
mpich_prefix=${MPICH_PREFIX:-$cache_dir/mpich-5.0.2}
openmpi5_prefix=${OPENMPI5_PREFIX:-$cache_dir/openmpi-5.0.11}
prefixes=("MPICH_PREFIX=$mpich_prefix" "OPENMPI5_PREFIX=$openmpi5_prefix")
mpi_script=$source_dir/.ci/consumers/mpi

will_install() {
	$full && [[ $1 == "$cache_dir"/* && ! -x $1/bin/mpicc ]] && command -v micromamba >/dev/null
}

announce() {
	announce_guest_image
	! will_install "$mpich_prefix" || say "will install conda-forge's MPICH in $mpich_prefix"
	! will_install "$openmpi5_prefix" || say "will install conda-forge's Open MPI in $openmpi5_prefix"
}

# have_library VARIABLE PREFIX PACKAGE
have_library() {
	if will_install "$2"; then
		prepare "installing $3" micromamba create -y -p "$2" -c conda-forge "$3" libfabric=2.6.0
	elif [[ -z ${!1:-} && ! -x $2/bin/mpicc ]]; then
		skip "$3: set $1, or put micromamba on PATH"
		return 1
	fi
}

# as_a_site run|kills|why tcp|verbs LIBRARY [CASE...]: a run on tcp compiles for one on verbs.
as_a_site() {
	local command=(env "${prefixes[@]}" "$mpi_script-$1" "$work/release" "${@:2}")
	[[ $2 == tcp ]] || command=(beside_device 2400 "${command[@]}")
	suite "${command[@]}"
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
	have_library MPICH_PREFIX "$mpich_prefix" mpich=5.0.2 || return
	as_a_site run tcp mpich
	as_a_site run verbs mpich
	as_a_site kills tcp mpich
	as_a_site why tcp mpich
	suite env 'PROVIDER=tcp;ofi_rxm' "${prefixes[@]}" "$mpi_script-why" "$work/release" tcp mpich
	mpi_suite --mpi mpich --quick
	mpi_suite --mpi mpich --ranks 4 --quick
	through_breaks mpich
}

openmpi5_suites() {
	have_library OPENMPI5_PREFIX "$openmpi5_prefix" openmpi=5.0.11 || return
	as_a_site run tcp openmpi5
	as_a_site kills tcp openmpi5
	as_a_site kills tcp ulfm
	as_a_site why tcp openmpi5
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
	as_a_site run tcp openmpi
	if $full; then
		as_a_site run verbs openmpi
		as_a_site kills tcp openmpi
		as_a_site kills verbs openmpi
		as_a_site why tcp openmpi
		as_a_site why tcp openmpi hpcc
		as_a_site why verbs openmpi tag sends stopped died
		suite "$source_dir/.ci/consumers/why-hosts" "$work/release"
		openmpi5_suites
		mpi_suite --mpi openmpi
		mpi_suite --mpi openmpi --ranks 4 --quick
		mpich_suites
		program_suites
		through_breaks hpcc
	else
		as_a_site why tcp openmpi sends asleep died
		mpi_suite --mpi openmpi --quick
	fi
}
