libobjgrind_a_SOURCES += %D%/advise.c %D%/advise.h %D%/report.c
bin_objgrind_SOURCES += analyzers/cli/advise.c
system_tests += tests/system/advise.sh
dist_doc_DATA += docs/advice.md
