# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='fabtests on tcp'
packages=("${tcp_suite_packages[@]}")

run_stage() {
	need_release_build && tcp_suite release "${tier[@]}"
}
