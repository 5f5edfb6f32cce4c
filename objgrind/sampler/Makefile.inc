libobjgrind_a_SOURCES += \
	%D%/attribution.c %D%/attribution.h \
	%D%/data_source.c %D%/data_source.h \
	%D%/heap_log.h \
	%D%/heap_reader.c %D%/heap_reader.h \
	%D%/import.c %D%/import.h \
	%D%/incident.h \
	%D%/live.c %D%/live.h \
	%D%/mappings.c %D%/mappings.h \
	%D%/patterns.c %D%/patterns.h \
	%D%/perf_file.c \
	%D%/perf_record.c %D%/perf_record.h \
	%D%/perf_rings.c %D%/perf_rings.h \
	%D%/perf_text.c \
	%D%/pmu.c %D%/pmu.h \
	%D%/processes.c %D%/processes.h \
	%D%/seen_sample.h \
	%D%/sharing.c %D%/sharing.h \
	%D%/thread_samples.c %D%/thread_samples.h \
	%D%/young_blocks.c %D%/young_blocks.h
bin_objgrind_SOURCES += analyzers/cli/import.c analyzers/cli/sample.c \
	analyzers/cli/new_profile.c analyzers/cli/new_profile.h
unit_sources += tests/unit/sampler.c
system_tests += tests/system/sample.sh
dist_doc_DATA += docs/sampling.md

# Loaded into users' programs, so it has no sanitizers, and needs no library but libc.
pkglibexec_PROGRAMS += libexec/objgrind/objgrind-sample.so
libexec_objgrind_objgrind_sample_so_SHORTNAME = heaplog
libexec_objgrind_objgrind_sample_so_SOURCES = \
	%D%/preload.c %D%/preload.h %D%/preload_log.c objgrind/base/unwinder.c objgrind/base/unwinder.h
libexec_objgrind_objgrind_sample_so_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)
libexec_objgrind_objgrind_sample_so_LDADD =
libexec_objgrind_objgrind_sample_so_LINK = $(CC) -o $@ -shared -pthread -static-libgcc \
	-Wl,-z,now,-z,defs,-z,relro
heaplog_flags = -O2 -g -fPIC -fvisibility=hidden -fno-builtin -mprfchw
%D%/heaplog-%.o: override CFLAGS = $(heaplog_flags)
objgrind/base/heaplog-%.o: override CFLAGS = $(heaplog_flags)
