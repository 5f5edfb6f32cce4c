# OBJGRIND_NEED_LIBRARY(NAME, FUNCTION, DEBIAN-PACKAGE), for libraries without a pkg-config file.
# They join DEPS_LIBS and not LIBS, which would reach the Valgrind tool's link.
AC_DEFUN([OBJGRIND_NEED_LIBRARY],
  [AC_CHECK_LIB([$1], [$2], [DEPS_LIBS="$DEPS_LIBS -l$1"],
    [AC_MSG_ERROR([lib$1 is missing (Debian: $3)])])])
