# SPDX-License-Identifier: BSD-2-Clause
#
# For Spack 1.0 or later. At the top of a checkout or an unpacked tarball:
#
#   spack repo add contrib/packaging/spack/spack_repo/ofi_settle
#   spack dev-build ofi-settle@0.1.0 ^libfabric fabrics=verbs,tcp,rxm
#
# Or, in the directory that holds the tarball: spack install --no-checksum ofi-settle
import os
from typing import List

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import EnvironmentModifications, depends_on, license, variant, version


class OfiSettle(AutotoolsPackage):
    """A libfabric provider over verbs and tcp that gives an application back
    every operation it posted, exactly once."""

    url = f"file://{os.getcwd()}/ofi_settle-0.1.0.tar.gz"

    license("BSD-2-Clause")

    version("0.1.0")

    variant("debug", default=False, description="Turn the provider's assertions on")

    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")
    # Found through pkg-config: --with-libfabric would miss an external one in
    # a multiarch directory.
    depends_on("libfabric@1.17:")
    depends_on("json-c@0.14:")

    # A checkout has no configure script.
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("libtool", type="build")

    # dev-build would otherwise configure the checkout in place.
    build_directory = "build-spack"

    sanity_check_is_file = ["bin/fi_settle", "lib/libfabric/libsettle-fi.so"]

    def configure_args(self) -> List[str]:
        return [f"--libdir={self.prefix.lib}", *self.enable_or_disable("debug")]

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.prepend_path("FI_PROVIDER_PATH", self.prefix.lib.libfabric)
