ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(top_srcdir) $(DEPS_CFLAGS) \
	-DTOOL_FOLDER='"$(pkglibexecdir)"'
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(SANITIZER_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed
LDADD = libobjgrind.a $(DEPS_LIBS) -lm

# Each folder's fragment adds to these.
bin_PROGRAMS = bin/objgrind
bin_objgrind_SOURCES =
noinst_LIBRARIES = libobjgrind.a
libobjgrind_a_SOURCES =
unit_sources =
system_tests =
dist_doc_DATA = README NEWS docs/architecture.md docs/model.md docs/performance.md docs/recording.md \
	docs/tutorial.md
EXTRA_DIST = bootstrap debian/changelog debian/control debian/copyright \
	debian/objgrind.lintian-overrides debian/rules debian/source/format
CLEANFILES =

examplesdir = $(docdir)/examples
dist_examples_DATA = docs/examples/heat.c

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = objgrind.pc

include objgrind/base/Makefile.inc
include objgrind/stream/Makefile.inc
include objgrind/tool/Makefile.inc
include objgrind/tap/Makefile.inc
include objgrind/sim/Makefile.inc
include objgrind/binary/Makefile.inc
include objgrind/profile/Makefile.inc
include objgrind/engine/Makefile.inc
include objgrind/replay/Makefile.inc
include objgrind/sampler/Makefile.inc
include callgrind-compat/Makefile.inc
include analyzers/report/Makefile.inc
include analyzers/summary/Makefile.inc
include analyzers/annotate/Makefile.inc
include analyzers/export/Makefile.inc
include analyzers/conflicts/Makefile.inc
include analyzers/split/Makefile.inc
include analyzers/threads/Makefile.inc
include analyzers/curve/Makefile.inc
include analyzers/branches/Makefile.inc
include analyzers/order/Makefile.inc
include analyzers/values/Makefile.inc
include analyzers/diff/Makefile.inc
include analyzers/validate/Makefile.inc
include analyzers/xfor/Makefile.inc
include analyzers/monitor/Makefile.inc
include analyzers/padding/Makefile.inc
include analyzers/interchange/Makefile.inc
include analyzers/advise/Makefile.inc
include analyzers/cli/Makefile.inc
include placement/solver/Makefile.inc
include placement/runtime/Makefile.inc
include placement/apply/Makefile.inc
include tests/Makefile.inc
include tests/fuzz/Makefile.inc
