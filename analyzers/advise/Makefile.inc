libobjgrind_a_SOURCES += %D%/advise.c %D%/advise.h %D%/report.c %D%/screening.c %D%/screening.h
bin_objgrind_SOURCES += analyzers/cli/advise.c
unit_sources += tests/unit/screening.c
system_tests += tests/system/advise.sh
dist_doc_DATA += docs/advice.md
