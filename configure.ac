AC_INIT([objgrind], [0.3.0])
AC_CONFIG_SRCDIR([objgrind/base/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CONFIG_HEADERS([config.h])

AC_PROG_CC
: ${ARFLAGS=cr}
AC_SUBST([ARFLAGS])
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_AWK

PKG_CHECK_MODULES([DEPS], [libdw libelf libdeflate hwloc libxml-2.0 jansson libzstd isl])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([without libcheck, make check will not build])])
OBJGRIND_NEED_LIBRARY([Zydis], [ZydisDecoderInit], [libzydis-dev])
OBJGRIND_NEED_LIBRARY([iberty], [cplus_demangle], [libiberty-dev])
OBJGRIND_NEED_LIBRARY([glpk], [glp_intopt], [libglpk-dev])
OBJGRIND_NEED_LIBRARY([csv], [csv_parse], [libcsv-dev])
OBJGRIND_VALGRIND

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build all but the Valgrind tool with ASan and UBSan])])
# As a shared library beside ASan's, UBSan ignores the log_path by which tests find its reports.
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -static-libasan -static-libubsan"])
AC_SUBST([SANITIZER_CFLAGS])

AC_CONFIG_FILES([Makefile objgrind.pc:objgrind/include/objgrind.pc.in])
AC_OUTPUT
