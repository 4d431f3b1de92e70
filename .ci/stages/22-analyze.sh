# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary="clang's static analyser on the provider"
packages=(clang-tidy)

run_stage() {
	# The first exception asks for C11's Annex K functions, which glibc lacks.
	local depth=() checks='-*,clang-analyzer-*'
	checks+=',-clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling'
	# Structures are laid out by cache line, so their padding is deliberate.
	checks+=',-clang-analyzer-optin.performance.Padding'
	need_release_build || return
	# Without --full, it gives up on a function after a third of the usual states.
	$full || depth=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=75000})
	step clang-analyzer clang_tidy prov --checks="$checks" "${depth[@]}"
}
