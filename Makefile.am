# SPDX-License-Identifier: BSD-2-Clause
ACLOCAL_AMFLAGS = -I config
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(FABRIC_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -pthread

EXTRA_DIST = autogen.sh
check_PROGRAMS =
check_LTLIBRARIES =
TESTS =

include prov/settle/Makefile.include
include fabtests/Makefile.include
