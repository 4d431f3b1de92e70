dnl SPDX-License-Identifier: BSD-2-Clause
AC_PREREQ([2.69])
AC_INIT([ofi_settle], [0.1.0])
AC_CONFIG_SRCDIR([prov/settle/Makefile.include])
AC_CONFIG_AUX_DIR([config])
AC_CONFIG_MACRO_DIR([config])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([FABRIC], [libfabric >= 1.17])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
