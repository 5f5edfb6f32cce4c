libobjgrind_a_SOURCES += \
	%D%/apply_report.c %D%/apply_report.h \
	%D%/compile.c %D%/compile.h \
	%D%/context_tree.c %D%/context_tree.h
bin_objgrind_SOURCES += analyzers/cli/apply.c
system_tests += tests/system/apply.sh
dist_doc_DATA += docs/apply.md
