libobjgrind_a_SOURCES += \
	%D%/affinity.c \
	%D%/candidates.c %D%/candidates.h \
	%D%/drawing.c \
	%D%/evidence.c \
	%D%/layout.c %D%/layout.h \
	%D%/node_heap.c %D%/node_heap.h \
	%D%/object_fields.c \
	%D%/proposal.c %D%/proposal.h \
	%D%/regroup.c \
	%D%/relayout.c %D%/relayout.h \
	%D%/report.c %D%/report.h \
	%D%/structs.c %D%/structs.h
bin_objgrind_SOURCES += analyzers/cli/split.c
system_tests += tests/system/split.sh tests/system/struct_advice.sh
dist_doc_DATA += docs/structs.md
