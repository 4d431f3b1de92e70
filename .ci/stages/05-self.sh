# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary="this command's own counting, resuming and include check"

run_stage() {
	step 'planted include circles' .ci/tests/includes
	step 'resuming and counting' .ci/tests/resume
}
