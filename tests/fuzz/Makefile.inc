# tests/fuzz/fuzz.sh builds this with clang. It holds the whole of `objgrind`, with main renamed.
EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzz.h tests/fuzz/driver.c tests/fuzz/mutators.c \
	tests/fuzz/targets.c
fuzzed_objects = tests/fuzz/main.o $(filter-out analyzers/cli/main.o,$(bin_objgrind_OBJECTS))
tests_fuzz_fuzzer_DEPENDENCIES = $(fuzzed_objects) libobjgrind.a
tests_fuzz_fuzzer_LDADD = $(fuzzed_objects) $(LDADD)
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer

tests/fuzz/main.o: analyzers/cli/main.o tests/fuzz/$(am__dirstamp)
	$(AM_V_GEN)objcopy --redefine-sym main=objgrind_main $< $@

EXTRA_DIST += tests/fuzz/fuzz.sh tests/fuzz/seeds
dist_doc_DATA += docs/limits.md
