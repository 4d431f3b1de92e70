# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='clang-format, shellcheck and mandoc'
packages=(clang-format shellcheck mandoc)

check_format() {
	c_files . | xargs -r clang-format --dry-run -Werror
}

check_scripts() {
	grep -rlIE '^#!.*sh$|^# shellcheck shell=' --exclude-dir=.libs \
		autogen.sh .ci contrib fabtests | xargs shellcheck
}

run_stage() {
	step clang-format check_format
	step shellcheck check_scripts
	step mandoc mandoc -T lint -W warning man/*.[1-9]
}
