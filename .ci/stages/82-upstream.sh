# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary="with --full: libfabric's own fabtests, if installed (PATH, or FABTESTS_PREFIX)"
! $full || mapfile -t packages < <(verbs_packages)

run_stage() {
	local program
	if ! $full; then
		skip "libfabric's fabtests run only with --full"
		return
	fi
	if ! program=$(command -v "${FABTESTS_PREFIX:+$FABTESTS_PREFIX/bin/}fi_rdm_tagged_peek"); then
		[[ -z ${FABTESTS_PREFIX:-} ]] || die "FABTESTS_PREFIX has no bin/fi_rdm_tagged_peek"
		skip "libfabric's fabtests are not installed; FABTESTS_PREFIX can name their prefix"
		return
	fi
	need_release_build || return
	suite .ci/consumers/upstream "${program%/*}" "$work/release" tcp
	suite beside_device 3600 .ci/consumers/upstream "${program%/*}" "$work/release" verbs
}
