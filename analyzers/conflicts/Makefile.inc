libobjgrind_a_SOURCES += %D%/charts.c %D%/conflicts.c %D%/conflicts.h %D%/report.c %D%/sampled.c
bin_objgrind_SOURCES += analyzers/cli/conflicts.c
system_tests += tests/system/conflicts.sh
dist_doc_DATA += docs/conflicts.md
