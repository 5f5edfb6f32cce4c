libobjgrind_a_SOURCES += \
	%D%/buffered_cache.c %D%/buffered_cache.h \
	%D%/cache.c %D%/cache.h \
	%D%/core_layout.h %D%/cores.c %D%/cores.h \
	%D%/descent.h \
	%D%/directory.c %D%/directory.h \
	%D%/first_level.c %D%/first_level.h \
	%D%/geometry.c %D%/geometry.h \
	%D%/ghosts.c %D%/ghosts.h \
	%D%/line_changes.h \
	%D%/line_keys.c %D%/line_keys.h \
	%D%/outcome.h \
	%D%/lru.h \
	%D%/predictor.h \
	%D%/prefetcher.h \
	%D%/probes.h \
	%D%/tlb.c %D%/tlb.h \
	%D%/write_list.h \
	%D%/replacement.h \
	%D%/restamp.c %D%/restamp.h \
	%D%/set_visits.h \
	%D%/shadow.c %D%/shadow.h \
	%D%/stack_distances.c %D%/stack_distances.h \
	%D%/stamped_set.h \
	%D%/strip_runs.c %D%/strip_runs.h \
	%D%/wide_set.h
unit_sources += tests/unit/sim.c tests/unit/stack_distances.c
unit_sources += tests/unit/tlb.c
system_tests += tests/system/model.sh
dist_doc_DATA += docs/stalls.md
