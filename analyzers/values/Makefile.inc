libobjgrind_a_SOURCES += %D%/hints.c %D%/invariance.c %D%/values.h %D%/waste.c
bin_objgrind_SOURCES += analyzers/cli/values.c
system_tests += tests/system/values.sh
dist_doc_DATA += docs/values.md
