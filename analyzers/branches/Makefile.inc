libobjgrind_a_SOURCES += %D%/branches.c %D%/branches.h %D%/coverage.c
bin_objgrind_SOURCES += analyzers/cli/branches.c
system_tests += tests/system/branches.sh
dist_doc_DATA += docs/branches.md
