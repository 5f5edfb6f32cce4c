libobjgrind_a_SOURCES += \
	%D%/block_table.c %D%/block_table.h \
	%D%/candidate.c %D%/candidate.h %D%/trials.c \
	%D%/counter.c %D%/counter.h \
	%D%/dependence.c %D%/nest.h \
	%D%/dump.c %D%/dump.h \
	%D%/interchange.c %D%/interchange.h \
	%D%/layout.c %D%/layout.h %D%/layout_plan.c \
	%D%/recording.c %D%/recording.h \
	%D%/relink.c %D%/relink.h \
	%D%/replay.c %D%/replay.h \
	%D%/fan.c %D%/stage.c %D%/stage.h \
	%D%/shared_blocks.c %D%/shared_blocks.h \
	%D%/stall_sample.c %D%/stall_sample.h \
	%D%/stated.c %D%/stated.h \
	%D%/survey.c %D%/survey.h
bin_objgrind_SOURCES += \
	analyzers/cli/replay.c \
	analyzers/cli/trace_operand.c analyzers/cli/trace_operand.h
unit_sources += tests/unit/trace.c
system_tests += tests/system/trace.sh
EXTRA_DIST += tests/fixtures/version1.trace
dist_doc_DATA += docs/traces.md docs/trace-format.md
