libobjgrind_a_SOURCES += \
	%D%/cache_sets.c %D%/cache_sets.h \
	%D%/cursor.c %D%/cursor.h \
	%D%/detail_rows.h %D%/uses.c %D%/uses.h \
	%D%/digits.h \
	%D%/events.c %D%/events.h \
	%D%/filter.c %D%/filter.h \
	%D%/grouping.c %D%/grouping.h \
	%D%/lines.c %D%/lines.h \
	%D%/merge.c %D%/merge.h \
	%D%/profile.c %D%/profile.h \
	%D%/read.c \
	%D%/regions.c %D%/regions.h \
	%D%/rollup.c %D%/rollup.h \
	%D%/sampling.c %D%/sampling.h \
	%D%/schema.c %D%/schema.h \
	%D%/scores.c %D%/scores.h \
	%D%/spread.c %D%/spread.h \
	%D%/thread_rows.h %D%/thread_sums.c %D%/thread_sums.h \
	%D%/traffic_rows.h \
	%D%/value_rows.h \
	%D%/write.c
bin_objgrind_SOURCES += analyzers/cli/merge.c
unit_sources += tests/unit/merge.c tests/unit/profile.c tests/unit/profiles.c tests/unit/profiles.h
EXTRA_DIST += tests/fixtures/version1.profile
dist_doc_DATA += docs/profile-format.md
