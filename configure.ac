dnl SPDX-License-Identifier: BSD-2-Clause
AC_PREREQ([2.69])
AC_INIT([ofi_settle], [0.1.0])
AC_CONFIG_SRCDIR([prov/settle/Makefile.include])
AC_CONFIG_AUX_DIR([config])
AC_CONFIG_MACRO_DIR([config])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl SETTLE_SWITCH(NAME, HELP): --enable-NAME, off by default.
AC_DEFUN([SETTLE_SWITCH], [
AC_ARG_ENABLE([$1], [AS_HELP_STRING([--enable-$1], [$2])], [], [enable_$1=no])
AS_CASE([$enable_$1],
	[yes|on|true|1], [enable_$1=yes],
	[no|off|false|0], [enable_$1=no],
	[AC_MSG_ERROR([--enable-$1: "$enable_$1" is not yes or no])])])

SETTLE_SWITCH([werror], [treat compiler warnings as errors])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

SETTLE_SWITCH([debug], [turn the provider's assertions on])
AS_IF([test "$enable_debug" = yes], [settle_debug=1], [settle_debug=0])
AC_DEFINE_UNQUOTED([ENABLE_DEBUG], [$settle_debug],
	[1 to check the provider's assertions, else 0.])

AC_ARG_WITH([libfabric],
	[AS_HELP_STRING([--with-libfabric=DIR],
		[use the libfabric installed under DIR])],
	[], [with_libfabric=yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

AC_MSG_CHECKING([for C11 atomics and POSIX threads])
settle_saved_CFLAGS=$CFLAGS
CFLAGS="-std=c11 -pthread $CFLAGS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <pthread.h>
#include <stdatomic.h>
static atomic_ullong count;
]], [[return atomic_fetch_add(&count, 1) && pthread_self();]])],
	[AC_MSG_RESULT([yes])],
	[AC_MSG_RESULT([no])
	 AC_MSG_ERROR([$CC lacks C11 atomics or POSIX threads (Debian: gcc libc6-dev)])])
CFLAGS=$settle_saved_CFLAGS

m4_ifndef([PKG_PROG_PKG_CONFIG],
	[m4_fatal([pkg.m4 is missing (Debian: pkg-config)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"],
	[AC_MSG_ERROR([pkg-config is missing (Debian: pkg-config)])])

AS_CASE([$with_libfabric],
	[yes], [],
	[no|""], [AC_MSG_ERROR([libfabric is required; --with-libfabric takes a directory])],
	[for settle_lib in lib64 lib ""; do
		test -f "$with_libfabric/$settle_lib/pkgconfig/libfabric.pc" && break
	 done
	 AS_IF([test -z "$settle_lib"],
		[AC_MSG_ERROR([no lib/pkgconfig/libfabric.pc or lib64/pkgconfig/libfabric.pc in $with_libfabric])])
	 settle_fabric_libdir=`cd "$with_libfabric/$settle_lib" && pwd`
	 PKG_CONFIG_PATH=$settle_fabric_libdir/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
	 export PKG_CONFIG_PATH])

PKG_CHECK_MODULES([FABRIC], [libfabric >= 1.17], [],
	[AC_MSG_ERROR([libfabric 1.17 or later is missing (Debian: libfabric-dev; or use --with-libfabric=DIR)
$FABRIC_PKG_ERRORS])])
AS_IF([test -n "$settle_fabric_libdir"],
	[FABRIC_LIBS="$FABRIC_LIBS -Wl,-rpath,$settle_fabric_libdir"])

dnl For the tool alone. Before 0.14 it has no unsigned 64-bit numbers.
PKG_CHECK_MODULES([JSON], [json-c >= 0.14], [],
	[AC_MSG_ERROR([json-c 0.14 or later is missing (Debian: libjson-c-dev)])])
JSON_CFLAGS=`echo "$JSON_CFLAGS" | sed 's/-I/-isystem /g'`

dnl fi_settle keeps the plugins that are there.
PKG_CHECK_VAR([FABRIC_LIBDIR], [libfabric], [libdir])

settle_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$FABRIC_CFLAGS $CPPFLAGS"
AC_CHECK_HEADER([rdma/providers/fi_prov.h], [],
	[AC_MSG_ERROR([libfabric's provider header rdma/providers/fi_prov.h is missing (Debian: libfabric-dev)])],
	[#include <rdma/fabric.h>])
CPPFLAGS=$settle_saved_CPPFLAGS

AC_ARG_VAR([FABTESTS_FLAGS], [options and filters that "make check" gives to runfabtests])

AC_CONFIG_FILES([Makefile ofi_settle.pc:contrib/packaging/ofi_settle.pc.in])
AC_OUTPUT

settle_fabric_version=`$PKG_CONFIG --modversion libfabric`
AC_MSG_NOTICE([libfabric $settle_fabric_version, assertions: $enable_debug, prefix: $prefix])
