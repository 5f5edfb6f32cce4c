libobjgrind_a_SOURCES += %D%/curve.c %D%/curve.h
bin_objgrind_SOURCES += analyzers/cli/curve.c
system_tests += tests/system/curve.sh
dist_doc_DATA += docs/curves.md
