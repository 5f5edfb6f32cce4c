libobjgrind_a_SOURCES += \
	%D%/diff.c %D%/diff.h \
	%D%/gaps.c %D%/gaps.h \
	%D%/gate.c %D%/gate.h \
	%D%/match.c %D%/match.h \
	%D%/measure.c %D%/measure.h \
	%D%/pairs.c
bin_objgrind_SOURCES += analyzers/cli/diff.c
system_tests += tests/system/diff.sh
dist_doc_DATA += docs/diff.md
