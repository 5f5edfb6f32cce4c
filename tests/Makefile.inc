system_tests += tests/system/fast_code.sh
system_tests += tests/system/cachegrind.sh tests/system/counts.sh tests/system/endings.sh \
	tests/system/fixtures.sh tests/system/names.sh tests/system/objects.sh tests/system/project.sh tests/system/regions.sh tests/system/run.sh
system_tests += tests/system/manual.sh
system_tests += tests/system/limits.sh tests/system/mishaps.sh
dist_doc_DATA += docs/cachegrind.md
EXTRA_DIST += tests/fixtures/caches.hwloc.xml \
	tests/fixtures/release-0.1.frames tests/fixtures/release-0.1.frames.json tests/fixtures/release-0.1.plan \
	tests/fixtures/release-0.1.profile tests/fixtures/release-0.1.trace tests/fixtures/release-0.1-merged.profile \
	tests/fixtures/release-0.1-threads.profile tests/fixtures/release-0.1-threads.trace \
	tests/fixtures/release-0.2.frames tests/fixtures/release-0.2.frames.json tests/fixtures/release-0.2.plan \
	tests/fixtures/release-0.2.profile tests/fixtures/release-0.2.trace tests/fixtures/release-0.2-sampled.profile \
	tests/fixtures/release-0.2-threads.profile tests/fixtures/release-0.2-threads.trace

check_PROGRAMS = tests/unit.tap
tests_unit_tap_SOURCES = tests/unit/main.c tests/unit/unit.h $(unit_sources)
tests_unit_tap_LDADD = $(LDADD) $(CHECK_LIBS)

TESTS = tests/unit.tap $(system_tests)
TEST_EXTENSIONS = .tap .sh
tap_driver = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TAP_LOG_DRIVER = $(tap_driver)
SH_LOG_DRIVER = $(tap_driver) --ignore-exit
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export BUILD_DIR='$(abs_top_builddir)';
EXTRA_DIST += $(system_tests) tests/system/lib.sh tests/system/tables.awk tests/programs \
	tests/bench tests/packages.sh tests/system/assertions.sh

.PHONY: bench
bench: all
	BUILD_DIR='$(abs_top_builddir)' VALGRIND='$(VALGRIND)' $(top_srcdir)/tests/bench/speed.sh

.PHONY: bench-memory
bench-memory: all
	BUILD_DIR='$(abs_top_builddir)' VALGRIND='$(VALGRIND)' $(top_srcdir)/tests/bench/memory.sh
