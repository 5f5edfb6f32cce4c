libobjgrind_a_SOURCES += %D%/cachegrind.c %D%/dhat.c %D%/export.h
bin_objgrind_SOURCES += analyzers/cli/export.c
system_tests += tests/system/export.sh
EXTRA_DIST += tests/system/dhat_viewer.js
dist_doc_DATA += docs/export.md
