# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='clang-tidy on the provider and the tests'
packages=(clang-tidy)

run_stage() {
	need_release_build || return
	step 'clang-tidy prov' clang_tidy prov
	step 'clang-tidy fabtests' clang_tidy fabtests
}
