# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='fabtests on tcp'
packages=(jq)

run_stage() {
	need_release_build && tcp_suite release "${tier[@]}"
}
