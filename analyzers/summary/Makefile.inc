libobjgrind_a_SOURCES += \
	%D%/brief.c %D%/brief.h \
	%D%/charts.c %D%/charts.h \
	%D%/findings.c %D%/page.h %D%/places.c \
	%D%/report.c %D%/report.h \
	%D%/samples.c %D%/samples.h \
	%D%/threads.c %D%/threads.h \
	%D%/summary.c %D%/summary.h \
	%D%/tables.c %D%/tables.h
bin_objgrind_SOURCES += analyzers/cli/report.c
system_tests += tests/system/report.sh
dist_doc_DATA += docs/report.md
