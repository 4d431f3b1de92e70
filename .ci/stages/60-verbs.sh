# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='fabtests on verbs: an RDMA device, or Soft-RoCE in a guest'
mapfile -t packages < <(verbs_packages)

announce() {
	announce_guest_image
}

run_stage() {
	need_release_build && verbs_suite release "${tier[@]}"
}
