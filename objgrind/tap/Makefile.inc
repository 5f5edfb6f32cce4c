# Users link this into their programs and shared libraries, which may have no sanitizer.
lib_LIBRARIES = lib/libobjgrind-tap.a
lib_libobjgrind_tap_a_SHORTNAME = tap
lib_libobjgrind_tap_a_SOURCES = %D%/rings.h %D%/tap.c
lib_libobjgrind_tap_a_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -isystem $(VALGRIND_INCLUDEDIR)/..
lib_libobjgrind_tap_a_CFLAGS = -std=gnu11 -fPIC $(WARNING_CFLAGS)
include_HEADERS += objgrind/include/objgrind_tap.h
