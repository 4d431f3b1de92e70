# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='clang-format, shellcheck, flake8, mypy, mandoc and the direction of includes'
packages=(clang-format shellcheck flake8 mypy mandoc)
# Lowest first. Those that share a level do not know each other.
layers=(base status track snapshot fabric 'rdm,wrap' 'rxm,tcp' transfer entry preload tool)

check_format() {
	c_files . | xargs clang-format --dry-run -Werror
}

check_scripts() {
	grep -rlIE '^#!.*sh$|^# shellcheck shell=' --exclude-dir=.libs \
		autogen.sh .ci contrib fabtests | xargs shellcheck
}

# Spack is not installed, so mypy knows nothing of what the recipe imports.
check_python() {
	local files
	mapfile -t files < <(find .ci contrib fabtests -name '*.py')
	((${#files[@]})) && flake8 --max-line-length 99 "${files[@]}" &&
		mypy --strict --ignore-missing-imports --allow-subclassing-any \
			--cache-dir /dev/null "${files[@]}"
}

run_stage() {
	step clang-format check_format
	step includes .ci/lib/check-includes prov/settle "${layers[@]}"
	step shellcheck check_scripts
	step 'flake8 and mypy' check_python
	step mandoc mandoc -T lint -W warning man/*.[1-9]
}
