libobjgrind_a_SOURCES += \
	%D%/places.c \
	%D%/separation.c %D%/separation.h \
	%D%/sharing.c \
	%D%/smt.c \
	%D%/threads.c %D%/threads.h
bin_objgrind_SOURCES += analyzers/cli/threads.c
unit_sources += tests/unit/threads.c
system_tests += tests/system/threads.sh
dist_doc_DATA += docs/threads.md
