# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='clang-format, shellcheck, mandoc and the direction of includes'
packages=(clang-format shellcheck mandoc)

check_format() {
	c_files . | xargs -r clang-format --dry-run -Werror
}

check_scripts() {
	grep -rlIE '^#!.*sh$|^# shellcheck shell=' --exclude-dir=.libs \
		autogen.sh .ci contrib fabtests | xargs shellcheck
}

# Each directory includes only from itself and from those before it.
check_includes() {
	local part allowed='' status=0
	for part in base compat track rdm peer report objects transfer entry tool; do
		allowed+="|$part"
		! grep -rE '^#include "[a-z]+/' --include='*.[ch]' "prov/settle/$part" |
			grep -vE "\"(${allowed#|})/" || status=1
	done
	return "$status"
}

run_stage() {
	step clang-format check_format
	step includes check_includes
	step shellcheck check_scripts
	step mandoc mandoc -T lint -W warning man/*.[1-9]
}
