# SPDX-License-Identifier: BSD-2-Clause
ACLOCAL_AMFLAGS = -I config
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(FABRIC_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -pthread $(WERROR_CFLAGS)

EXTRA_DIST = autogen.sh README.md CHANGELOG.md CONTRIBUTING.md contrib .ci \
	fabtests/runfabtests fabtests/suites .clang-format .clang-tidy .shellcheckrc
dist_man_MANS = man/fi_settle.7 man/fi_settle_consumers.7 man/fi_settle_ops.3 \
	man/fi_settle_performance.7 man/fi_settle_design.7 \
	man/fi_settle_testing.7
check_PROGRAMS =
check_LTLIBRARIES =

include prov/settle/Makefile.include
include prov/settle/tool/Makefile.include
include fabtests/Makefile.include

.PHONY: test-programs
test-programs: all $(check_LTLIBRARIES) $(check_PROGRAMS)

# For example: make check FABTESTS_FLAGS='--full close'
check-local: test-programs
	$(srcdir)/fabtests/runfabtests --build . $(FABTESTS_FLAGS)

# distcheck is about the tarball, so one scenario is enough.
AM_DISTCHECK_CONFIGURE_FLAGS = FABTESTS_FLAGS='--core tcp functional/close_queues'
