# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='the tarball; with --full, distcheck, the .deb, the RPM and the README on a git clone'
packages=()
[[ ! -e $source_dir/.git ]] || packages+=(git)
! $full || packages+=(debhelper dpkg-dev build-essential lintian rpm cpio)

# These builds are about packaging, so none of them optimises.
unoptimised() {
	CFLAGS=-O0 MAKEFLAGS="-s -j$job_count" "$@"
}

versions_agree() {
	local version
	version=$(sed -n 's/^Version: //p' "$work/release/ofi_settle.pc") &&
		grep -x "Version: *$version" contrib/packaging/ofi_settle.spec &&
		head -n 1 contrib/packaging/debian/changelog | grep -F "($version)" &&
		grep -rF --include=package.py "version(\"$version\")" contrib/packaging/spack
}

make_tarball() {
	make -s -C "$work/release" dist-gzip && mv "$work"/release/*.tar.gz "$outside"
}

# unpack NAME: and enters it.
unpack() {
	mkdir -p "$outside/$1/source" && cd "$outside/$1/source" &&
		tar -xf "$outside"/*.tar.gz --strip-components=1
}

install_tarball_without_autotools() (
	local tool
	mkdir "$outside/broken" || return
	for tool in /usr/bin/{aclocal,automake}* auto{conf,header,m4te,reconf} libtoolize; do
		ln -s /bin/false "$outside/broken/${tool##*/}"
	done
	PATH=$outside/broken:$PATH
	unpack tarball && unoptimised ./configure --quiet --prefix="$outside/tarball" &&
		unoptimised make install
)

files_missing_from_tarball() {
	git ls-files ':!.git*' | sort >"$outside/tracked" && [[ -s $outside/tracked ]] &&
		tar -tf "$outside"/*.tar.gz | cut -d / -f 2- | sort | comm -23 "$outside/tracked" -
}

# Prints the README's block that builds a checkout, less what fetches things.
readme_install_commands() {
	awk '/^```/ { if (block ~ /\.\/autogen\.sh/) { printf "%s", block; exit }
		      block = ""; inside = !inside; next }
	     inside && !/^(sudo|git clone|cd) / { block = block $0 "\n" }' README.md | grep .
}

# As a new user, with an empty home. Lines are joined so that each can fail.
follow_readme_from_git() (
	local commands
	git clone -q "file://$source_dir" "$outside/git/source" && cd "$outside/git/source" &&
		commands=$(readme_install_commands) || return
	unset FI_PROVIDER_PATH FI_PROVIDER FI_HOOK
	HOME=$outside/git unoptimised bash -xc "${commands//$'\n'/ &&$'\n'} &&
		fi_settle run -- fi_info -p tcp"
)

build_deb() (
	unpack deb && cp -r contrib/packaging/debian . &&
		DEB_BUILD_OPTIONS="noopt nocheck noautodbgsym parallel=$job_count" \
			dpkg-buildpackage -b --no-sign
)

# ships_extras COMMAND...: it lists the files of a package.
ships_extras() {
	local files name
	files=$("$@") || return
	for name in README.md CHANGELOG.md bash-completion/completions/fi_settle man1/fi_settle.1; do
		grep -F "/$name" <<<"$files" || { echo "$name is missing" && return 1; }
	done
}

with_private_deb() {
	unshare --mount .ci/lib/install-deb-privately "$outside/deb/source" "$@"
}

# FI_PROVIDER_PATH stays unset: libfabric has to find the plugin by itself.
# shellcheck disable=SC2016 # the inner shell expands it
deb_works_when_installed() {
	with_private_deb "$outside"/deb/*.deb env -u FI_PROVIDER_PATH -u FI_HOOK -C / \
		timeout 120 sh -exc '
			fi_info -p "$1"
			/usr/bin/fi_settle doctor
			FI_PROVIDER=$1 "$2" -p "$1" -e rdm -s 127.0.0.1
			/usr/bin/fi_settle run -- "$2" -p "tcp;ofi_rxm" -e rdm -s 127.0.0.1' \
		sh 'tcp;ofi_rxm;ofi_settle' "$work/release/fabtests/functional/close_queues"
}

can_install_privately() {
	unshare --mount true 2>/dev/null || return
	with_private_deb 2>/dev/null
	(($? != 77))
}

check_deb() {
	if ! command -v dpkg-buildpackage >/dev/null; then
		skip 'the .deb: dpkg-buildpackage is not on PATH'
		return
	fi
	step 'dpkg-buildpackage' build_deb || return
	step lintian lintian --fail-on error,warning "$outside"/deb/*.changes
	step 'the .deb has the docs and completion' ships_extras dpkg-deb -c "$outside"/deb/*.deb
	if can_install_privately; then
		step 'using the installed .deb' deb_works_when_installed
	else
		skip 'installing the .deb: it takes root, a mount namespace and overlays'
	fi
}

# --nodeps: the build's requirements may have come from another package manager.
build_and_unpack_rpm() (
	rpmbuild -tb --nodeps --define "_topdir $outside/rpm" --define 'optflags -O0 -g' \
		--define '_libdir /usr/lib64' "$outside"/*.tar.gz && cd "$outside/rpm" &&
		rpm2cpio RPMS/*/ofi_settle-[0-9]*.rpm | cpio -id
)

check_rpm() {
	step rpmbuild build_and_unpack_rpm || return
	step 'the RPM has the docs and completion' ships_extras find "$outside/rpm/usr"
	close_scenario "$outside/rpm/usr/lib64/libfabric"
}

check_git() {
	if [[ ! -e .git ]]; then
		skip 'comparing with git, and installing from it: this tree is not a checkout'
		return
	fi
	step 'the tarball has every file' prints_nothing files_missing_from_tarball
	$full || return 0
	step "the README's install, on a clone of HEAD" follow_readme_from_git &&
		close_scenario "$outside/git/.local/lib/libfabric"
}

run_stage() {
	need_release_build || return
	outside=$(mktemp -d) || return
	trap 'rm -rf "$outside"' EXIT
	step 'every recipe has the version of configure.ac' versions_agree
	step 'make dist-gzip' make_tarball || return
	step 'installing the tarball without autotools' install_tarball_without_autotools &&
		close_scenario "$outside/tarball/lib/libfabric"
	step "the tarball's contrib/check" "$outside/tarball/source/contrib/check" --only self
	check_git
	if ! $full; then
		skip 'the .deb and the RPM are built only with --full'
		return
	fi
	check_deb
	check_rpm
	long_step 'make distcheck' make -s -j "$job_count" -C "$work/release" distcheck \
		DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
}
