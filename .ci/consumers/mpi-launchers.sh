# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2034,SC2154
# Starting MPI jobs on this host, with all traffic through libfabric's $core.

# The HWLOC and PMIX settings shorten the start in a guest.
launch_settings=(FI_TCP_IFACE=lo HWLOC_PLUGINS_PATH=/dev/null HWLOC_COMPONENTS=-x86
	PMIX_MCA_gds=hash)

# The launchers set the array "launcher". Given "survive", they leave the other
# ranks running when one dies.
openmpi_launcher() {
	launcher=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none
		--mca pml cm --mca mtl ofi --mca btl self --mca osc pt2pt
		--mca mtl_ofi_provider_include "$core" --mca mpi_yield_when_idle 1
		--mca oob_tcp_if_include lo --mca plm isolated
		--mca coll 'basic,libnbc,self,tuned')
	[[ $1 != survive ]] || launcher+=(--enable-recovery)
}

mpich_launcher() {
	launcher=(env MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ofi
		MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=64
		"$MPICH_PREFIX/bin/mpiexec" -launcher fork -hosts 127.0.0.1 -iface lo)
	[[ $1 != survive ]] || launcher+=(-disable-auto-cleanup)
}
