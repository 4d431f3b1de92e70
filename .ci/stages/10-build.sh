# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='out-of-tree build, with warnings as errors'

run_stage() {
	need_release_build && tally 1 0 0
}
