# Finds Valgrind's tool SDK, its launcher and the folder where the launcher looks for tools.
AC_DEFUN([OBJGRIND_VALGRIND], [
PKG_CHECK_MODULES([VALGRIND], [valgrind >= 3.19])
PKG_CHECK_VAR([VALGRIND_PLATFORM], [valgrind], [platform])
PKG_CHECK_VAR([VALGRIND_LOAD_ADDRESS], [valgrind], [valt_load_address])
PKG_CHECK_VAR([VALGRIND_PREFIX], [valgrind], [prefix])
PKG_CHECK_VAR([VALGRIND_INCLUDEDIR], [valgrind], [includedir])
AC_SUBST([VALGRIND_HEADER_ROOT], [`AS_DIRNAME(["$VALGRIND_INCLUDEDIR"])`])
AS_IF([test "$VALGRIND_PLATFORM" != amd64-linux],
  [AC_MSG_ERROR([objgrind needs Valgrind for amd64-linux, not $VALGRIND_PLATFORM])])
AC_PATH_PROG([VALGRIND], [valgrind], [], [$VALGRIND_PREFIX/bin])

AC_MSG_CHECKING([for Valgrind's tool folder])
for folder in libexec lib lib64 lib/x86_64-linux-gnu; do
  AS_IF([test -f "$VALGRIND_PREFIX/$folder/valgrind/vgpreload_core-amd64-linux.so"],
    [VALGRIND_TOOL_DIR=$VALGRIND_PREFIX/$folder/valgrind; break])
done
AC_MSG_RESULT([$VALGRIND_TOOL_DIR])
AS_IF([test -z "$VALGRIND_TOOL_DIR"],
  [AC_MSG_ERROR([no vgpreload_core-amd64-linux.so under $VALGRIND_PREFIX])])
AC_SUBST([VALGRIND_TOOL_DIR])
AC_DEFINE_UNQUOTED([VALGRIND_PATH], ["$VALGRIND"], [The launcher that the tool is built for.])

AC_ARG_ENABLE([register], [AS_HELP_STRING([--enable-register],
  [link the tool into Valgrind's own folder on install (default: only with prefix /usr/local or /usr)])],
  [], [AS_CASE([$prefix], [NONE|/usr/local|/usr], [enable_register=yes])])
AM_CONDITIONAL([REGISTER_TOOL], [test "$enable_register" = yes])

# The recorder uses these, though no public header declares them: see objgrind/tool/valgrind.h.
AC_MSG_CHECKING([for the core symbols that the recorder needs])
PKG_CHECK_VAR([VALGRIND_LIBDIR], [valgrind], [libdir])
nm --defined-only "$VALGRIND_LIBDIR/valgrind/libcoregrind-amd64-linux.a" >conftest.nm 2>/dev/null
for symbol in vgModuleLocal_read_debuginfo_dwarf3 vgPlain_DebugInfo_syms_getidx \
    vgPlain_DebugInfo_syms_howmany vgPlain_am_create_reservation \
    vgPlain_am_mmap_anon_fixed_client vgPlain_am_shared_mmap_file_float_valgrind \
    vgPlain_brk_base vgPlain_brk_limit vgPlain_safe_fd vgPlain_am_mmap_anon_float_valgrind \
    vgPlain_di_notify_mmap vgPlain_am_notify_mprotect vgPlain_sigaction \
    vgPlain_discard_translations vgPlain_clo_sanity_level vgPlain_clo_fair_sched \
    vgModuleLocal_linux_ticket_lock_ops; do
  AS_IF([grep -q " $symbol\$" conftest.nm], [], [AC_MSG_ERROR([libcoregrind lacks $symbol])])
done
rm -f conftest.nm
AC_MSG_RESULT([yes])
])
