# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
summary='the tarball and the .deb; with --full, distcheck, the RPM and a git clone'
packages=(debhelper dpkg-dev build-essential lintian)
! $full || packages+=(rpm cpio git)

# These builds are about packaging, so none of them optimises.
build_and_install() {
	./configure --quiet --prefix="$1" CFLAGS=-O0 && make -s -j "$job_count" install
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
	unpack tarball && PATH=$outside/broken:$PATH build_and_install "$outside/tarball"
)

tarball_has_every_file() {
	! git ls-files | grep -v '^\.git' | grep -vFxf <(
		tar -tf "$outside"/*.tar.gz | cut -d / -f 2-)
}

install_git_clone() (
	git clone -q "file://$source_dir" "$outside/git/source" &&
		cd "$outside/git/source" && ./autogen.sh && build_and_install "$outside/git"
)

build_deb() (
	unpack deb && cp -r contrib/packaging/debian . &&
		DEB_BUILD_OPTIONS="noopt nocheck noautodbgsym parallel=$job_count" \
			dpkg-buildpackage --build=binary --no-sign &&
		test "$(dpkg-parsechangelog -S Version)" = \
			"$(sed -n 's/^Version: //p' ofi_settle.pc)"
)

with_private_deb() {
	unshare --mount .ci/lib/install-deb-privately "$outside/deb/source" "$@"
}

# FI_PROVIDER_PATH stays unset: libfabric has to find the plugin by itself.
deb_works_when_installed() {
	local name='tcp;ofi_rxm;ofi_settle'
	with_private_deb "$outside"/deb/*.deb env -u FI_PROVIDER_PATH -u FI_HOOK \
		FI_PROVIDER="$name" timeout 120 \
		"$work/release/fabtests/functional/close_queues" -p "$name" -e rdm -s 127.0.0.1
}

check_deb() {
	if ! command -v dpkg-buildpackage >/dev/null; then
		skip 'the .deb: dpkg-buildpackage is not on PATH'
		return
	fi
	step 'dpkg-buildpackage' build_deb || return
	step lintian lintian --fail-on error,warning "$outside"/deb/*.changes
	if with_private_deb 2>/dev/null; then
		step 'a close scenario on the installed .deb' deb_works_when_installed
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

check_the_rest() {
	step 'make distcheck' make -s -j "$job_count" -C "$work/release" distcheck \
		DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
	step rpmbuild build_and_unpack_rpm && close_scenario "$outside/rpm/usr/lib64/libfabric"
	if [[ ! -e .git ]]; then
		skip 'installing from git: this tree is not a git checkout'
		return
	fi
	step 'the tarball has every file' tarball_has_every_file
	step 'installing from git' install_git_clone && close_scenario "$outside/git/lib/libfabric"
}

run_stage() {
	need_release_build || return
	outside=$(mktemp -d) || return
	trap 'rm -rf "$outside"' EXIT
	step 'make dist-gzip' make_tarball || return
	step 'installing the tarball without autotools' install_tarball_without_autotools &&
		close_scenario "$outside/tarball/lib/libfabric"
	check_deb
	! $full || check_the_rest
}
