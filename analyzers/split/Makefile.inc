libobjgrind_a_SOURCES += \
	%D%/affinity.c \
	%D%/drawing.c \
	%D%/evidence.c \
	%D%/layout.c %D%/layout.h \
	%D%/report.c %D%/report.h \
	%D%/structs.c %D%/structs.h
bin_objgrind_SOURCES += analyzers/cli/split.c
system_tests += tests/system/split.sh
dist_doc_DATA += docs/structs.md
